/*
 * line_memo.c
 *		The last line number that a statement gave each parent.
 *
 * Parents are compared byte by byte, but there is only one entry for each hash,
 * and equal parents hash alike.  So a parent that comes in another spelling
 * misses, and then replaces the entry that it has made stale.
 *
 * The memo starts afresh when it outgrows work_mem.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "line_memo.h"

typedef struct LastLine
{
	uint32 parent_hash;
	char status;
	Datum *parent;
	int64 number;
} LastLine;

#define SH_PREFIX last_lines
#define SH_ELEMENT_TYPE LastLine
#define SH_KEY_TYPE uint32
#define SH_KEY parent_hash
#define SH_HASH_KEY(table, key) (key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct LineMemo
{
	const ColumnValues *parent; /* of the row at hand; never null */
	TupleDesc columns;
	MemoryContext context;
	last_lines_hash *lines; /* NULL while empty */
};

LineMemo *
line_memo_create(const ColumnValues *parent, TupleDesc columns)
{
	LineMemo *memo = palloc0(sizeof(LineMemo));

	memo->parent = parent;
	memo->columns = columns;
	memo->context = AllocSetContextCreate(CurrentMemoryContext, "skgen line numbers",
										  ALLOCSET_SMALL_SIZES);
	return memo;
}

static Form_pg_attribute
parent_column(const LineMemo *memo, int i)
{
	return TupleDescAttr(memo->columns, list_nth_int(memo->parent->columns, i) - 1);
}

/* The parent's number, for the caller to read and raise; or NULL. */
int64 *
line_memo_find(LineMemo *memo, uint32 parent_hash)
{
	LastLine *last = memo->lines ? last_lines_lookup(memo->lines, parent_hash) : NULL;

	if (last == NULL)
		return NULL;
	for (int i = 0; i < list_length(memo->parent->columns); i++)
		if (!datumIsEqual(last->parent[i], memo->parent->values[i],
						  parent_column(memo, i)->attbyval,
						  parent_column(memo, i)->attlen))
			return NULL;
	return &last->number;
}

void
line_memo_add(LineMemo *memo, uint32 parent_hash, int64 number)
{
	int count = list_length(memo->parent->columns);
	MemoryContext caller;
	LastLine *last;
	bool found;

	if (MemoryContextMemAllocated(memo->context, false) / 1024 > work_mem)
		line_memo_clear(memo);

	caller = MemoryContextSwitchTo(memo->context);
	if (memo->lines == NULL)
		memo->lines = last_lines_create(memo->context, 8, NULL);
	last = last_lines_insert(memo->lines, parent_hash, &found);
	last->number = number;
	last->parent = palloc(count * sizeof(Datum));
	for (int i = 0; i < count; i++)
		last->parent[i] =
			datumCopy(memo->parent->values[i], parent_column(memo, i)->attbyval,
					  parent_column(memo, i)->attlen);
	MemoryContextSwitchTo(caller);
}

void
line_memo_clear(LineMemo *memo)
{
	MemoryContextReset(memo->context);
	memo->lines = NULL;
}
