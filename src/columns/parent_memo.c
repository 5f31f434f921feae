/*
 * parent_memo.c
 *		A number remembered for each value of some columns, such as a foreign key.
 *
 * Values are compared byte by byte, and each hash has one entry, that of the
 * latest values to have it.  So a collision costs a miss, never a wrong answer.
 *
 * The memo starts afresh when it outgrows work_mem.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "columns/column_values.h"
#include "columns/parent_memo.h"
#include "hashing.h"

typedef struct MemoEntry
{
	uint32 parent_hash;
	char status;
	Datum *parent;
	int64 number;
} MemoEntry;

#define SH_PREFIX entries
#define SH_ELEMENT_TYPE MemoEntry
#define SH_KEY_TYPE uint32
#define SH_KEY parent_hash
#define SH_HASH_KEY(table, key) (key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct ParentMemo
{
	const ColumnValues *parent; /* of the row at hand */
	TupleDesc columns;
	MemoryContext context;
	entries_hash *entries; /* NULL while empty */
};

static Form_pg_attribute
parent_column(const ParentMemo *memo, int i)
{
	return TupleDescAttr(memo->columns, list_nth_int(memo->parent->columns, i) - 1);
}

/* A null counts as 0, so only an integer column may hold one. */
ParentMemo *
parent_memo_create(const ColumnValues *parent, TupleDesc columns)
{
	ParentMemo *memo = palloc0(sizeof(ParentMemo));

	memo->parent = parent;
	memo->columns = columns;
	memo->context = AllocSetContextCreate(CurrentMemoryContext, "skgen parents",
										  ALLOCSET_SMALL_SIZES);
	return memo;
}

/*
 * A hash of the values' bytes.  The types' own functions would not do, since
 * bigint's gives the keys of different partitions the same few hashes.
 */
uint32
parent_memo_hash(const ParentMemo *memo)
{
	uint64 hash = 0;

	for (int i = 0; i < list_length(memo->parent->columns); i++)
	{
		Form_pg_attribute column = parent_column(memo, i);
		Datum value = memo->parent->values[i];

		if (!column->attbyval)
			value = hash_any((const unsigned char *) DatumGetPointer(value),
							 (int) datumGetSize(value, false, column->attlen));
		hash = hash_add(hash, value);
	}
	return (uint32) hash;
}

/* The parent's number, for the caller to read and raise; or NULL. */
int64 *
parent_memo_find(ParentMemo *memo, uint32 parent_hash)
{
	MemoEntry *entry =
		memo->entries ? entries_lookup(memo->entries, parent_hash) : NULL;

	if (entry == NULL)
		return NULL;
	for (int i = 0; i < list_length(memo->parent->columns); i++)
		if (!datumIsEqual(entry->parent[i], memo->parent->values[i],
						  parent_column(memo, i)->attbyval,
						  parent_column(memo, i)->attlen))
			return NULL;
	return &entry->number;
}

void
parent_memo_add(ParentMemo *memo, uint32 parent_hash, int64 number)
{
	int count = list_length(memo->parent->columns);
	MemoryContext caller;
	MemoEntry *entry;
	bool found;

	if (MemoryContextMemAllocated(memo->context, false) / 1024 > work_mem)
		parent_memo_clear(memo);

	caller = MemoryContextSwitchTo(memo->context);
	if (memo->entries == NULL)
		memo->entries = entries_create(memo->context, 8, NULL);
	entry = entries_insert(memo->entries, parent_hash, &found);
	entry->number = number;
	entry->parent = palloc(count * sizeof(Datum));
	for (int i = 0; i < count; i++)
		entry->parent[i] =
			datumCopy(memo->parent->values[i], parent_column(memo, i)->attbyval,
					  parent_column(memo, i)->attlen);
	MemoryContextSwitchTo(caller);
}

void
parent_memo_forget(ParentMemo *memo, uint32 parent_hash)
{
	if (memo->entries != NULL)
		entries_delete(memo->entries, parent_hash);
}

void
parent_memo_clear(ParentMemo *memo)
{
	MemoryContextReset(memo->context);
	memo->entries = NULL;
}
