/*
 * parent_memo.c
 *		A number that a statement remembers for each parent: its partition, or its
 *		last line.
 *
 * Parents are compared byte by byte, but there is only one entry for each hash,
 * and equal parents hash alike.  So a parent that comes in another spelling
 * misses, and then replaces the entry that it has made stale.
 *
 * The memo starts afresh when it outgrows work_mem.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "columns/column_values.h"
#include "columns/parent_memo.h"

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
	TypeCacheEntry *types[FLEXIBLE_ARRAY_MEMBER];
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
	int count = list_length(parent->columns);
	ParentMemo *memo =
		palloc0(offsetof(ParentMemo, types) + count * sizeof(TypeCacheEntry *));

	memo->parent = parent;
	memo->columns = columns;
	memo->context = AllocSetContextCreate(CurrentMemoryContext, "skgen parents",
										  ALLOCSET_SMALL_SIZES);
	for (int i = 0; i < count; i++)
		memo->types[i] = lookup_type_cache(parent_column(memo, i)->atttypid,
										   TYPECACHE_HASH_PROC_FINFO);
	return memo;
}

/* Equal parents hash alike.  A column of a type with no hash is left out. */
uint32
parent_memo_hash(const ParentMemo *memo)
{
	uint32 hash = 0;

	for (int i = 0; i < list_length(memo->parent->columns); i++)
	{
		FmgrInfo *function = &memo->types[i]->hash_proc_finfo;

		if (OidIsValid(function->fn_oid))
			hash =
				hash_combine(hash, DatumGetUInt32(FunctionCall1Coll(
									   function, parent_column(memo, i)->attcollation,
									   memo->parent->values[i])));
	}
	return hash;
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
parent_memo_clear(ParentMemo *memo)
{
	MemoryContextReset(memo->context);
	memo->entries = NULL;
}
