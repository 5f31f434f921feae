/*
 * scope.h
 *		A scope: the values that have numbers of their own in a series.
 */
#ifndef SKGEN_SCOPE_H
#define SKGEN_SCOPE_H

#include "lib/stringinfo.h"

/* The text of each value, ended by a zero byte. */
typedef struct Scope
{
	const char *parts;
	int length;
} Scope;

/* Appends a value's text, without the zero byte. */
typedef void (*ScopePartWriter)(StringInfo parts, Datum value);

extern ScopePartWriter scope_part_writer(Oid type, Oid collation);
extern Scope scope_from_array(Datum array, ScopePartWriter write);
extern Scope scope_from_texts(Datum texts);
extern Datum scope_to_texts(Scope scope);
extern int64 scope_stored_hash(Scope scope);
extern void scope_require_value(bool isnull);

static inline void
scope_add_part(StringInfo parts, ScopePartWriter write, Datum value)
{
	write(parts, value);
	appendStringInfoCharMacro(parts, '\0');
}

static inline Scope
scope_of(const StringInfoData *parts)
{
	return (Scope){parts->data, parts->len};
}

static inline bool
scope_equals(Scope a, Scope b)
{
	return a.length == b.length && memcmp(a.parts, b.parts, a.length) == 0;
}

/* The part after the given one, or the first for NULL.  NULL if there is no more. */
static inline const char *
scope_next_part(Scope scope, const char *part)
{
	part = part == NULL ? scope.parts : part + strlen(part) + 1;
	return part < scope.parts + scope.length ? part : NULL;
}

#endif /* SKGEN_SCOPE_H */
