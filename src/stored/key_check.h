/*
 * key_check.h
 *		The form of the CHECK constraint that notes a column's stored keys.
 */
#ifndef SKGEN_KEY_CHECK_H
#define SKGEN_KEY_CHECK_H

#include "access/htup.h"
#include "nodes/primnodes.h"

typedef enum KeyCheckKind
{
	KEY_CHECK_NONE,
	KEY_CHECK_ATTACHED,
	KEY_CHECK_ADOPTED,
} KeyCheckKind;

typedef struct KeyCheck
{
	KeyCheckKind kind;
	Oid table;
	AttrNumber column;
	const char *keyspace;
	const char *settings; /* empty if it has none */
} KeyCheck;

extern AttrNumber key_check_column(const FuncExpr *call);
extern bool key_check_from_row(HeapTuple constraint, KeyCheck *check);
extern bool key_check_read(Oid constraint, KeyCheck *check);
extern void key_check_mark_valid(Oid constraint);

#endif /* SKGEN_KEY_CHECK_H */
