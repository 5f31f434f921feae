/*
 * key_scan.c
 *		Reads the keys that a table holds between two bounds.
 *
 * This runs in the middle of a draw or a commit, where SQL cannot.  Given no
 * snapshot it uses a dirty one, which sees the rows of open transactions and takes
 * no predicate locks.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/stratnum.h"
#include "access/tableam.h"
#include "catalog/index.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/numeric.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "compat.h"
#include "stored/key_scan.h"
#include "stored/key_values.h"

typedef struct KeyScan
{
	const KeyColumn *column;
	int64 above;
	int64 highest;
	KeyVisitor visit;
	void *context;
	Snapshot snapshot;

	Relation table;
	TupleTableSlot *row;
	SnapshotData dirty;
} KeyScan;

/* False if the table has no rows of its own here, or is no longer as it was. */
static bool
open_table(KeyScan *scan)
{
	const KeyColumn *column = scan->column;
	Relation table;

	if (!type_holds_keys(column->type) ||
		get_rel_relkind(column->table) != RELKIND_RELATION ||
		isOtherTempNamespace(get_rel_namespace(column->table)))
		return false;
	table = try_relation_open(column->table, AccessShareLock);
	if (table == NULL)
		return false;

	if (column->number > RelationGetNumberOfAttributes(table) ||
		TupleDescAttr(RelationGetDescr(table), column->number - 1)->attisdropped ||
		!type_holds_keys(getBaseType(get_atttype(column->table, column->number))))
	{
		relation_close(table, AccessShareLock);
		return false;
	}
	scan->table = table;
	return true;
}

static bool
orders_keys(Relation index, AttrNumber column)
{
	Oid type = index->rd_opcintype[0];

	return index->rd_rel->relam == BTREE_AM_OID && index->rd_index->indisvalid &&
		   index->rd_index->indkey.values[0] == column &&
		   heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL) &&
		   index->rd_opfamily[0] < FirstNormalObjectId && type_holds_keys(type) &&
		   !ReindexIsProcessingIndex(RelationGetRelid(index));
}

static AttrNumber
first_column(Oid index)
{
	HeapTuple row = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(index));

	return HeapTupleIsValid(row) ? ((Form_pg_index) GETSTRUCT(row))->indkey.values[0]
								 : InvalidAttrNumber;
}

/* An index that starts with the column, or NULL. */
static Relation
open_index(const KeyScan *scan)
{
	List *indexes = RelationGetIndexList(scan->table);
	ListCell *cell;

	foreach (cell, indexes)
	{
		Relation index;

		/* Opening another one could wait for its REINDEX. */
		if (first_column(lfirst_oid(cell)) != scan->column->number)
			continue;
		index = index_open(lfirst_oid(cell), AccessShareLock);
		if (orders_keys(index, scan->column->number))
			return index;
		index_close(index, AccessShareLock);
	}
	return NULL;
}

static void
init_bound(ScanKey key, Relation index, StrategyNumber strategy, int64 value)
{
	Oid column_type = index->rd_opcintype[0];
	Oid type = column_type == NUMERICOID ? NUMERICOID : INT8OID;
	Oid operator=
		get_opfamily_member(index->rd_opfamily[0], column_type, type, strategy);

	ScanKeyEntryInitialize(key, 0, 1, strategy, type, InvalidOid, get_opcode(operator),
						   type == NUMERICOID ? NumericGetDatum(int64_to_numeric(value))
											  : Int64GetDatum(value));
}

/* Returns false to end the scan. */
static bool
visit_row(KeyScan *scan, Oid type)
{
	bool isnull;
	Datum value = slot_getattr(scan->row, scan->column->number, &isnull);
	int64 key;

	CHECK_FOR_INTERRUPTS();
	if (isnull || !key_from_datum(value, type, &key) || key <= scan->above ||
		key > scan->highest)
		return true;
	return scan->visit(key, scan->context);
}

/* From the highest key down. */
static void
scan_index(KeyScan *scan, Relation index)
{
	IndexScanDesc rows = index_beginscan(scan->table, index, scan->snapshot, 2, 0);
	ScanDirection direction = (index->rd_indoption[0] & INDOPTION_DESC) != 0
								  ? ForwardScanDirection
								  : BackwardScanDirection;
	ScanKeyData bounds[2];

	init_bound(&bounds[0], index, BTGreaterStrategyNumber, scan->above);
	init_bound(&bounds[1], index, BTLessEqualStrategyNumber, scan->highest);
	index_rescan(rows, bounds, 2, NULL, 0);
	while (index_getnext_slot(rows, direction, scan->row) &&
		   visit_row(scan, index->rd_opcintype[0]))
		;
	index_endscan(rows);
}

static void
scan_table(KeyScan *scan)
{
	Oid type = getBaseType(get_atttype(scan->column->table, scan->column->number));
	TableScanDesc rows = table_beginscan(scan->table, scan->snapshot, 0, NULL);
	MemoryContext per_row =
		AllocSetContextCreate(CurrentMemoryContext, "skgen key", ALLOCSET_SMALL_SIZES);
	bool go_on = true;

	while (go_on && table_scan_getnextslot(rows, ForwardScanDirection, scan->row))
	{
		MemoryContext caller = MemoryContextSwitchTo(per_row);

		go_on = visit_row(scan, type);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(per_row);
	}
	table_endscan(rows);
}

/* False if it would take a scan of the table, and that is not wanted. */
static bool
run_scan(KeyScan *scan, bool without_index)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "skgen key scan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	bool answered = false;

	if (open_table(scan))
	{
		Relation index = open_index(scan);

		InitDirtySnapshot(scan->dirty);
		if (scan->snapshot == NULL)
			scan->snapshot = &scan->dirty;
		scan->row = table_slot_create(scan->table, NULL);
		if (index != NULL)
			scan_index(scan, index);
		else if (without_index)
			scan_table(scan);
		answered = index != NULL || without_index;

		ExecDropSingleTupleTableSlot(scan->row);
		if (index != NULL)
			index_close(index, AccessShareLock);
		relation_close(scan->table, AccessShareLock);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return answered;
}

static bool
take_first(int64 key, void *context)
{
	*(int64 *) context = key;
	return false;
}

/*
 * Lower *highest to the highest key that the column holds up to there, or else to
 * "above".  Returns false, and leaves it, unless an index starts with the column.
 */
bool
key_scan_highest(const KeyColumn *column, int64 above, int64 *highest,
				 Snapshot snapshot)
{
	int64 found = above;

	if (!run_scan(&(KeyScan){column, above, *highest, take_first, &found, snapshot},
				  false))
		return false;
	*highest = found;
	return true;
}

/* Visit each key between the bounds, in any order. */
void
key_scan_all(const KeyColumn *column, int64 above, int64 highest, KeyVisitor visit,
			 void *context, Snapshot snapshot)
{
	run_scan(&(KeyScan){column, above, highest, visit, context, snapshot}, true);
}
