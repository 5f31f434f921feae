/*
 * table_lines.c
 *		Line numbers that go on from a parent's highest row.
 *
 * That row is the only record of the parent's last number.  Under the parent's
 * lock, we find it whether or not it is committed.  If another open transaction has
 * inserted, changed or deleted it, we wait for the outcome and look again.  So a
 * number follows only a committed one or our own, at any isolation level, and a
 * rollback leaves no gap.  No parent table is involved.
 *
 * Once our row is the highest, everyone else waits for it.  So for as long as each
 * row is known to have been stored, and nothing else has changed the table, a
 * statement goes on from its memo, with no lock and no search.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "storage/lmgr.h"
#include "utils/rel.h"

#include "columns/lookup.h"
#include "columns/parent_memo.h"
#include "lines/deleted_lines.h"
#include "lines/line_lock.h"
#include "lines/parent_hash.h"
#include "lines/stored_rows.h"
#include "lines/table_lines.h"

struct TableLines
{
	Siblings *siblings;
	LineParent parent;
	ParentHasher *hasher;
	LineLock *lock;

	StoredRows stored;

	/*
	 * Each parent's highest number.  Equal parents hash alike, so one that comes
	 * in another spelling misses, and then replaces the entry that it makes stale.
	 */
	ParentMemo *memo;
};

/* The current memory context must be one that ends with the statement. */
TableLines *
table_lines_create(const TriggerData *data, Siblings *siblings,
				   const ColumnValues *parent)
{
	TableLines *lines = palloc0(sizeof(TableLines));
	TupleDesc columns = RelationGetDescr(siblings->table);

	/* Partitions agree on the column's name, but not on its number. */
	const char *name =
		column_name_of(siblings->table, siblings->attachment->key_column);
	uint64 seed = hash_bytes_extended((const unsigned char *) name, (int) strlen(name),
									  siblings->root);

	lines->siblings = siblings;
	lines->parent = (LineParent){.columns = *parent, .table = columns};
	lines->hasher = parent_hasher_create(columns, parent->columns, seed);
	lines->lock = line_lock_create();
	lines->memo = parent_memo_create(parent, columns);
	stored_rows_init(&lines->stored, data);
	return lines;
}

/* The highest line in any table, unless one table's has a rival. */
static LineSearch
search_siblings(TableLines *lines)
{
	LineSearch all = {0};
	ListCell *cell;

	foreach (cell, siblings_indexes(lines->siblings))
	{
		LineSearch one = deleted_lines_search(lfirst(cell), &lines->parent);

		if (TransactionIdIsValid(one.rival))
			return one;
		all.highest = Max(all.highest, one.highest);
	}
	return all;
}

/* Returns holding the parent's lock, with no other transaction in the way. */
static int64
lock_highest(TableLines *lines, bool parent_changed)
{
	if (parent_changed || !line_lock_is_held(lines->lock))
		line_lock_acquire(lines->lock, lines->parent.hash);
	for (;;)
	{
		LineSearch search = search_siblings(lines);

		if (!TransactionIdIsValid(search.rival))
		{
			line_lock_keep(lines->lock);
			return search.highest;
		}

		/* The rival may have more lines to add before it can end. */
		line_lock_release(lines->lock);
		XactLockTableWait(search.rival, NULL, NULL, XLTW_None);
		line_lock_acquire(lines->lock, lines->parent.hash);
	}
}

/*
 * The row's number, which is safe from other transactions until it is stored.
 * That is the supplied one unless it is 0.
 */
int64
table_lines_claim(TableLines *lines, int64 supplied, bool parent_changed)
{
	bool in_sequence = stored_rows_follow_last(&lines->stored);
	int64 *remembered = NULL;
	uint32 memo_hash;
	int64 highest;
	int64 number;

	if (parent_changed)
		lines->parent.hash = parent_hash(lines->hasher, lines->parent.columns.values);
	memo_hash = (uint32) lines->parent.hash;
	if (in_sequence)
		remembered = parent_memo_find(lines->memo, memo_hash);
	else
		parent_memo_clear(lines->memo);

	highest = remembered ? *remembered : lock_highest(lines, parent_changed);
	number = supplied != 0 ? supplied : line_number_after(lines->siblings, highest);
	deleted_lines_note_row(lines->siblings->own_index, &lines->parent, number,
						   lines->stored.fires_last);

	/* Only a number above the highest can clash with a new line's. */
	if (remembered || number <= highest)
		line_lock_release(lines->lock);

	if (number > highest && remembered)
		*remembered = number;
	else if (number > highest && in_sequence)
		parent_memo_add(lines->memo, memo_hash, number);
	return number;
}

/* Call for a row with no parent, or its insert could pass for the previous row's. */
void
table_lines_pass_orphan(TableLines *lines)
{
	if (!stored_rows_follow_last(&lines->stored))
		parent_memo_clear(lines->memo);
}
