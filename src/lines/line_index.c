/*
 * line_index.c
 *		Finding a parent's highest line number in one table's index.
 *
 * Like the check of a unique constraint, this sees every row, whatever the
 * inserter's privileges and policies.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/nbtree.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "columns/integer_column.h"
#include "columns/lookup.h"
#include "columns/rows.h"
#include "compat.h"
#include "lines/line_index.h"

/* Does this index column compare as the table's column does? */
static bool
compares_as_column(Relation index, int position, Oid table, AttrNumber column)
{
	Oid type, collation;
	int32 typmod;

	if (index->rd_index->indkey.values[position] != column)
		return false;
	get_atttypetypmodcoll(table, column, &type, &typmod, &collation);
	return index->rd_indcollation[position] == collation &&
		   index->rd_opfamily[position] ==
			   lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

static void
init_key(ScanKey key, Relation index, int position, StrategyNumber strategy, Oid type)
{
	Oid comparison = get_opfamily_member(index->rd_opfamily[position],
										 index->rd_opcintype[position], type, strategy);

	ScanKeyEntryInitialize(key, 0, position + 1, strategy, type,
						   index->rd_indcollation[position], get_opcode(comparison), 0);
}

/* NULL unless the index leads with the parent columns, in any order, then the number.
 */
static LineIndex *
match_index(Relation index, Relation fired_on, const Attachment *attachment)
{
	Oid table = index->rd_index->indrelid;
	int count = list_length(attachment->sources);
	AttrNumber number = column_in(table, fired_on, attachment->key_column);
	Bitmapset *matched = NULL;
	LineIndex *found;

	if (index->rd_rel->relam != BTREE_AM_OID || !index->rd_index->indisvalid ||
		index->rd_index->indnkeyatts <= count ||
		RelationGetIndexPredicate(index) != NIL ||
		!compares_as_column(index, count, table, number))
		return NULL;

	found = palloc(offsetof(LineIndex, keys) + (count + 1) * sizeof(ScanKeyData));
	for (int position = 0; position < count; position++)
	{
		int source = 0;

		while (
			source < count &&
			!compares_as_column(
				index, position, table,
				column_in(table, fired_on, list_nth_int(attachment->sources, source))))
			source++;
		if (source == count || bms_is_member(source, matched))
			return NULL;
		matched = bms_add_member(matched, source);
		found->sources[position] = source;
		init_key(&found->keys[position], index, position, BTEqualStrategyNumber,
				 index->rd_opcintype[position]);
	}
	integer_column_init(&found->number, table, number);
	init_key(&found->keys[count], index, count, BTLessEqualStrategyNumber, INT8OID);

	found->table = table;
	found->index = RelationGetRelid(index);
	found->parent_columns = count;
	found->downwards = index->rd_indoption[count] & INDOPTION_DESC
						   ? ForwardScanDirection
						   : BackwardScanDirection;
	return found;
}

/*
 * The table is the one that the trigger fired on, or another partition of its
 * tree.  NULL if it has no index that will do.
 */
LineIndex *
line_index_find(Oid table, Relation fired_on, const Attachment *attachment)
{
	Relation heap = table_open(table, AccessShareLock);
	List *indexes = RelationGetIndexList(heap);
	LineIndex *found = NULL;

	for (int i = 0; i < list_length(indexes) && found == NULL; i++)
	{
		Relation index = index_open(list_nth_oid(indexes, i), AccessShareLock);

		found = match_index(index, fired_on, attachment);
		index_close(index, NoLock);
	}
	if (found != NULL)
	{
		found->row = make_unpinned_slot(heap, table_slot_callbacks(heap));
		found->open_table = heap == fired_on ? fired_on : NULL;
	}
	table_close(heap, NoLock);
	return found;
}

/*
 * The highest number up to a limit that the snapshot sees, or 0.  A dirty
 * snapshot is left naming any open transaction that is changing that row.
 */
int64
line_index_highest(LineIndex *lines, const Datum *parent, int64 at_most,
				   Snapshot snapshot)
{
	Relation heap =
		lines->open_table ? lines->open_table : table_open(lines->table, NoLock);
	Relation index = index_open(lines->index, NoLock);
	TupleTableSlot *row = lines->row;
	int keys = lines->parent_columns + 1;
	IndexScanDesc scan = index_beginscan(heap, index, snapshot, keys, 0);
	int64 highest = 0;

	for (int i = 0; i < lines->parent_columns; i++)
		lines->keys[i].sk_argument = parent[lines->sources[i]];
	lines->keys[lines->parent_columns].sk_argument = Int64GetDatum(at_most);

	index_rescan(scan, lines->keys, keys, NULL, 0);
	if (index_getnext_slot(scan, lines->downwards, row))
		integer_column_read(&lines->number, row, &highest);
	else if (snapshot->snapshot_type == SNAPSHOT_DIRTY)
		snapshot->xmin = snapshot->xmax = InvalidTransactionId;

	index_endscan(scan);
	ExecClearTuple(row);
	index_close(index, NoLock);
	if (heap != lines->open_table)
		table_close(heap, NoLock);
	return Max(highest, 0);
}

PG_FUNCTION_INFO_V1(skgen_has_line_index);
Datum
skgen_has_line_index(PG_FUNCTION_ARGS)
{
	const Attachment *attachment = attachment_from_arguments(fcinfo, true);
	Relation table = table_open(attachment->table, AccessShareLock);
	IntegerColumn number;
	bool found;

	/* The wrong type is an error, not a reason to build an index. */
	integer_column_init(&number, attachment->table, attachment->key_column);
	found = line_index_find(attachment->table, table, attachment) != NULL;
	table_close(table, AccessShareLock);
	PG_RETURN_BOOL(found);
}
