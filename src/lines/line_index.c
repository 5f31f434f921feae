/*
 * line_index.c
 *		Finding a parent's highest line number in one table's index.
 *
 * Like the check of a unique constraint, this sees every row, whatever the
 * inserter's privileges and policies, and takes no predicate lock.
 *
 * An index that is marked indcheckxmin will do.  What it lacks are entries for
 * row versions that were gone when it was built, and we want the latest only.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/nbtree.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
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

/* NULL unless it leads with the parent columns, in any order, then the number. */
static LineIndex *
match_index(Relation index, Relation fired_on, const Attachment *attachment)
{
	Oid table = index->rd_index->indrelid;
	int count = list_length(attachment->sources);
	AttrNumber number = column_in(table, fired_on, attachment->key_column);
	Bitmapset *matched = NULL;
	LineIndex *found;

	if (index->rd_rel->relam != BTREE_AM_OID || index->rd_index->indnkeyatts <= count ||
		RelationGetIndexPredicate(index) != NIL ||
		!compares_as_column(index, count, table, number))
		return NULL;

	found = palloc(offsetof(LineIndex, keys) + (count + 2) * sizeof(ScanKeyData));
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
	init_key(&found->keys[count], index, count, BTGreaterStrategyNumber, INT8OID);
	init_key(&found->keys[count + 1], index, count, BTLessEqualStrategyNumber, INT8OID);

	found->table = table;
	found->index = RelationGetRelid(index);
	found->parent_columns = count;
	found->downwards = index->rd_indoption[count] & INDOPTION_DESC
						   ? ForwardScanDirection
						   : BackwardScanDirection;
	return found;
}

/* The table's valid indexes, as one snapshot of the catalog has them. */
static List *
read_valid_indexes(Oid table)
{
	Relation catalog = table_open(IndexRelationId, AccessShareLock);
	List *indexes = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, Anum_pg_index_indrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));
	scan = systable_beginscan(catalog, IndexIndrelidIndexId, true, NULL, 1, &key);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
		if (((Form_pg_index) GETSTRUCT(row))->indisvalid)
			indexes =
				lappend_oid(indexes, ((Form_pg_index) GETSTRUCT(row))->indexrelid);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return indexes;
}

static LineIndex *
first_match(List *indexes, bool known_valid, Relation fired_on,
			const Attachment *attachment)
{
	LineIndex *found = NULL;

	for (int i = 0; i < list_length(indexes) && found == NULL; i++)
	{
		Relation index = index_open(list_nth_oid(indexes, i), AccessShareLock);

		if (known_valid || index->rd_index->indisvalid)
			found = match_index(index, fired_on, attachment);
		index_close(index, NoLock);
	}
	return found;
}

/*
 * The table is the one that the trigger fired on, or a relative of it.  NULL if
 * it has no index that will do.
 *
 * Our lock on the table keeps the index up to date until the transaction ends,
 * even if it is being dropped or rebuilt concurrently.
 */
LineIndex *
line_index_find(Oid table, Relation fired_on, const Attachment *attachment)
{
	Relation heap = table_open(table, AccessShareLock);
	LineIndex *found =
		first_match(RelationGetIndexList(heap), false, fired_on, attachment);

	/*
	 * REINDEX CONCURRENTLY can swap two indexes between our looks at them, so that
	 * the relation cache shows both as invalid.
	 */
	if (found == NULL)
		found = first_match(read_valid_indexes(table), true, fired_on, attachment);
	if (found != NULL)
	{
		found->row = make_unpinned_slot(heap, table_slot_callbacks(heap));
		found->open_table = heap == fired_on ? fired_on : NULL;
	}
	table_close(heap, NoLock);
	return found;
}

/* The transaction that deleted or updated a row, if any. */
static TransactionId
deleter_of(TupleTableSlot *row)
{
	HeapTupleHeader header = ExecFetchSlotHeapTuple(row, false, NULL)->t_data;

	if ((header->t_infomask & HEAP_XMAX_INVALID) ||
		HEAP_XMAX_IS_LOCKED_ONLY(header->t_infomask))
		return InvalidTransactionId;
	return HeapTupleHeaderGetUpdateXid(header);
}

/*
 * Goes down to the first row that is there, or may yet be.  Returns false if it
 * passed one that was changed meanwhile: the scan may have read its index page
 * before the row's new version was entered, and would then miss both.
 */
static bool
scan_down(LineIndex *lines, IndexScanDesc scan, LineSearch *search)
{
	Snapshot before = RegisterSnapshot(GetLatestSnapshot());
	bool is_sure = true;
	SnapshotData dirty;

	InitDirtySnapshot(dirty);
	*search = (LineSearch){0};
	index_rescan(scan, lines->keys, lines->parent_columns + 2, NULL, 0);
	while (is_sure && index_getnext_slot(scan, lines->downwards, lines->row))
	{
		TransactionId deleter;

		if (table_tuple_satisfies_snapshot(scan->heapRelation, lines->row, &dirty))
		{
			integer_column_read(&lines->number, lines->row, &search->highest);
			search->rival = TransactionIdIsValid(dirty.xmin) ? dirty.xmin : dirty.xmax;
			break;
		}

		search->deletions++;
		deleter = deleter_of(lines->row);
		if (TransactionIdIsCurrentTransactionId(deleter))
			search->own_deletions++;
		else
			is_sure = !XidInMVCCSnapshot(deleter, before);
		CHECK_FOR_INTERRUPTS();
	}
	UnregisterSnapshot(before);
	return is_sure;
}

/* Searches for the parent's highest number within two bounds. */
LineSearch
line_index_search(LineIndex *lines, const Datum *parent, int64 above, int64 at_most)
{
	Relation heap =
		lines->open_table ? lines->open_table : table_open(lines->table, NoLock);
	Relation index = index_open(lines->index, NoLock);
	int count = lines->parent_columns;
	SnapshotData not_dead;
	IndexScanDesc scan;
	LineSearch search;

	for (int i = 0; i < count; i++)
		lines->keys[i].sk_argument = parent[lines->sources[i]];
	lines->keys[count].sk_argument = Int64GetDatum(above);
	lines->keys[count + 1].sk_argument = Int64GetDatum(at_most);

	InitNonVacuumableSnapshot(not_dead, GlobalVisTestFor(heap));
	scan = index_beginscan(heap, index, &not_dead, count + 2, 0);
	while (!scan_down(lines, scan, &search))
		continue;

	index_endscan(scan);
	ExecClearTuple(lines->row);
	index_close(index, NoLock);
	if (heap != lines->open_table)
		table_close(heap, NoLock);
	return search;
}
