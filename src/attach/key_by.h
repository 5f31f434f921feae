/*
 * key_by.h
 *		From a list of values to a partition, the same way for ever.
 */
#ifndef SKGEN_KEY_BY_H
#define SKGEN_KEY_BY_H

#include "executor/tuptable.h"
#include "fmgr.h"

#include "layout.h"

/* How to hash the values of one type and collation. */
typedef struct ValueHasher
{
	PGFunction to_text;			/* if set, the value is hashed as this text */
	struct Utf8Hasher *as_utf8; /* if set, hashes in place of the function */
	FmgrInfo function;
	FunctionCallInfo call; /* of that function, complete but for the value */
} ValueHasher;

extern void key_by_prepare(ValueHasher *hasher, Oid type, Oid collation);
extern uint64 key_by_row(ValueHasher *hashers, const List *columns,
						 TupleTableSlot *row);
extern int64 key_by_partition(const Layout *layout, uint64 hash);

#endif /* SKGEN_KEY_BY_H */
