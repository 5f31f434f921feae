/*
 * keyspace.h
 *		Finding keyspaces by name.
 */
#ifndef SKGEN_KEYSPACE_H
#define SKGEN_KEYSPACE_H

#include "fmgr.h"

#include "catalog/keyspace_row.h"
#include "catalog/locks.h"
#include "compat.h"

/*
 * Whatever was derived from a keyspace, a right or a setting holds for as long
 * as this number stays the same.  It changes at the end of every transaction,
 * and is never 0.
 */
extern uint64 keyspace_generation;

/* The results stay in memory until the transaction ends. */
extern const Keyspace *keyspace_find(const char *name);
extern const Keyspace *keyspace_get(const char *name);
extern List *keyspace_list(void);
extern NEVER_RETURNS void keyspace_report_missing(const char *name);

extern KeyRange keyspace_range(const Keyspace *keyspace, int64 partition);
extern void keyspace_require_keys(const Keyspace *keyspace);
extern void keyspace_require_series(const Keyspace *keyspace);
extern void keyspace_require_fixed(const Keyspace *keyspace, const char *purpose);

extern char *keyspace_name_arg(FunctionCallInfo fcinfo);
extern void keyspace_init(void);

/* Is the first argument this name, which sits in NAMEDATALEN bytes? */
static inline bool
keyspace_arg_is(FunctionCallInfo fcinfo, const char *name)
{
	text *argument;
	size_t length;

	if (PG_ARGISNULL(0))
		return false;
	argument = PG_GETARG_TEXT_PP(0);
	length = VARSIZE_ANY_EXHDR(argument);
	return length < NAMEDATALEN && name[length] == '\0' &&
		   memcmp(VARDATA_ANY(argument), name, length) == 0;
}

#endif /* SKGEN_KEYSPACE_H */
