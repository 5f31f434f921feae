/*
 * partitions_view.c
 *		The foreign table behind skgen_partitions.
 *
 * A keyspace can have millions of partitions, and a query usually asks about a
 * few.  A function cannot see the WHERE clause, but a foreign scan can.  The
 * conditions only narrow what is read: the executor still tests them all.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/sysattr.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_operator.h"
#include "executor/executor.h"
#include "foreign/fdwapi.h"
#include "lib/qunique.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/planmain.h"
#include "optimizer/restrictinfo.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "catalog/rights.h"
#include "draw/progress.h"
#include "integers.h"

enum
{
	COL_KEYSPACE,
	COL_PARTITION,
	COL_FIRST_KEY,
	COL_CAPACITY,
	COL_USED,
	COLUMNS
};

/* How a value narrows the scan.  Bounds are taken as inclusive. */
typedef enum Condition
{
	NO_CONDITION,
	KEYSPACE_IS,
	KEYSPACE_PASSES, /* the value is a whole clause about the keyspace alone */
	PARTITION_IS,
	PARTITION_FROM,
	PARTITION_TO,
	PARTITION_IN,
} Condition;

typedef struct PartitionsScan
{
	List *values; /* an ExprState for each condition */
	MemoryContext context;

	/* Set when the first row is asked for. */
	bool started;
	List *keyspaces;
	int64 first_partition;
	int64 last_partition;
	int64 *listed; /* partitions named by an IN, sorted; or NULL */
	int pieces;	   /* of each keyspace: how many are listed, or else 1 */

	int64 next_piece; /* counting through all keyspaces */
	const Keyspace *keyspace;
	ProgressScan *progress;
} PartitionsScan;

PG_FUNCTION_INFO_V1(skgen_partitions_handler);

static bool
is_column(Node *node, int column)
{
	return IsA(node, Var) && ((Var *) node)->varattno == column + 1;
}

static bool
is_known_at_start(Node *node)
{
	return is_pseudo_constant_clause(node) && !contain_subplans(node);
}

static Condition
classify_comparison(Oid opno, Oid collation, Node *column, Node *value)
{
	if (!is_known_at_start(value))
		return NO_CONDITION;
	if (is_column(column, COL_KEYSPACE) && opno == TextEqualOperator &&
		OidIsValid(collation) && get_collation_isdeterministic(collation))
		return KEYSPACE_IS;
	if (!is_column(column, COL_PARTITION))
		return NO_CONDITION;

	switch (get_op_opfamily_strategy(opno, INTEGER_BTREE_FAM_OID))
	{
		case BTEqualStrategyNumber:
			return PARTITION_IS;
		case BTGreaterStrategyNumber:
		case BTGreaterEqualStrategyNumber:
			return PARTITION_FROM;
		case BTLessStrategyNumber:
		case BTLessEqualStrategyNumber:
			return PARTITION_TO;
		default:
			return NO_CONDITION;
	}
}

static bool
reads_only_keyspace(Node *clause, Index scanned)
{
	Bitmapset *columns = NULL;
	int only;

	pull_varattnos(clause, scanned, &columns);
	return bms_get_singleton_member(columns, &only) &&
		   only + FirstLowInvalidHeapAttributeNumber == COL_KEYSPACE + 1 &&
		   !contain_volatile_functions(clause) && !contain_subplans(clause);
}

static Condition
classify(Node *clause, Node **value)
{
	if (IsA(clause, OpExpr) && list_length(((OpExpr *) clause)->args) == 2)
	{
		OpExpr *comparison = (OpExpr *) clause;
		Node *left = linitial(comparison->args);
		Node *right = lsecond(comparison->args);

		*value = IsA(left, Var) ? right : left;
		return classify_comparison(
			IsA(left, Var) ? comparison->opno : get_commutator(comparison->opno),
			comparison->inputcollid, IsA(left, Var) ? left : right, *value);
	}
	if (IsA(clause, ScalarArrayOpExpr))
	{
		ScalarArrayOpExpr *any = (ScalarArrayOpExpr *) clause;

		*value = lsecond(any->args);
		if (any->useOr &&
			classify_comparison(any->opno, any->inputcollid, linitial(any->args),
								*value) == PARTITION_IS)
			return PARTITION_IN;
	}
	return NO_CONDITION;
}

static void
estimate_size(PlannerInfo *root, RelOptInfo *rel, Oid table)
{
	rel->rows = clamp_row_est(1000 * clauselist_selectivity(root, rel->baserestrictinfo,
															0, JOIN_INNER, NULL));
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, Oid table)
{
	add_path(rel, (Path *) plain_foreign_path(root, rel, rel->rows * cpu_tuple_cost));
}

static ForeignScan *
make_plan(PlannerInfo *root, RelOptInfo *rel, Oid table, ForeignPath *path,
		  List *target_list, List *restrictions, Plan *outer)
{
	List *clauses = extract_actual_clauses(restrictions, false);
	List *conditions = NIL;
	List *values = NIL;
	ListCell *cell;

	foreach (cell, clauses)
	{
		Node *value = NULL;
		Condition condition = classify(lfirst(cell), &value);

		if (condition == NO_CONDITION && reads_only_keyspace(lfirst(cell), rel->relid))
		{
			condition = KEYSPACE_PASSES;
			value = lfirst(cell);
		}
		if (condition != NO_CONDITION)
		{
			conditions = lappend_int(conditions, condition);
			values = lappend(values, copyObject(value));
		}
	}
	return make_foreignscan(target_list, clauses, rel->relid, values, conditions, NIL,
							NIL, outer);
}

static void
begin_scan(ForeignScanState *node, int flags)
{
	PartitionsScan *scan = node->fdw_state = palloc0(sizeof(PartitionsScan));

	if (node->ss.ss_ScanTupleSlot->tts_tupleDescriptor->natts != COLUMNS)
		elog(ERROR, "foreign table does not have the columns of skgen's partitions");

	scan->values =
		ExecInitExprList(((ForeignScan *) node->ss.ps.plan)->fdw_exprs, &node->ss.ps);
	scan->context = AllocSetContextCreate(CurrentMemoryContext, "skgen partitions",
										  ALLOCSET_DEFAULT_SIZES);
}

static int
compare_partitions(const void *a, const void *b)
{
	return (*(const int64 *) a > *(const int64 *) b) -
		   (*(const int64 *) a < *(const int64 *) b);
}

static void
list_partitions(PartitionsScan *scan, ArrayType *array)
{
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	size_t count = 0;
	Datum element;
	bool isnull;

	scan->listed =
		palloc(ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) * sizeof(int64));
	while (array_iterate(elements, &element, &isnull))
		if (!isnull)
			scan->listed[count++] = integer_from_datum(element, ARR_ELEMTYPE(array));

	qsort(scan->listed, count, sizeof(int64), compare_partitions);
	scan->pieces =
		(int) qunique(scan->listed, count, sizeof(int64), compare_partitions);
}

static bool
passes(ForeignScanState *node, const Keyspace *keyspace, List *tests)
{
	TupleTableSlot *slot = ExecStoreAllNullTuple(node->ss.ss_ScanTupleSlot);
	ExprContext *context = node->ss.ps.ps_ExprContext;
	bool passed = true;
	ListCell *cell;

	slot->tts_values[COL_KEYSPACE] = CStringGetTextDatum(keyspace->name);
	slot->tts_isnull[COL_KEYSPACE] = false;
	context->ecxt_scantuple = slot;
	foreach (cell, tests)
	{
		bool isnull;

		passed = passed && DatumGetBool(ExecEvalExpr(lfirst(cell), context, &isnull)) &&
				 !isnull;
	}
	ExecClearTuple(slot);
	return passed;
}

/* Evaluate the conditions.  With a null among them, no row can match. */
static void
start(ForeignScanState *node, PartitionsScan *scan)
{
	const char *name = NULL;
	List *tests = NIL;
	ListCell *cell;
	ListCell *condition_cell;
	ListCell *value_cell;

	*scan = (PartitionsScan){.values = scan->values,
							 .context = scan->context,
							 .started = true,
							 .last_partition = PG_INT64_MAX,
							 .pieces = 1};

	forboth (condition_cell, ((ForeignScan *) node->ss.ps.plan)->fdw_private,
			 value_cell, scan->values)
	{
		Condition condition = lfirst_int(condition_cell);
		ExprState *expression = lfirst(value_cell);
		bool isnull;
		Datum value;

		if (condition == KEYSPACE_PASSES)
		{
			tests = lappend(tests, expression);
			continue;
		}

		value = ExecEvalExpr(expression, node->ss.ps.ps_ExprContext, &isnull);
		if (isnull)
			return;
		if (condition == KEYSPACE_IS)
			name = TextDatumGetCString(value);
		else if (condition == PARTITION_IN)
			list_partitions(scan, DatumGetArrayTypeP(value));
		else
		{
			int64 bound = integer_from_datum(
				value, getBaseType(exprType((Node *) expression->expr)));

			if (condition != PARTITION_TO)
				scan->first_partition = Max(scan->first_partition, bound);
			if (condition != PARTITION_FROM)
				scan->last_partition = Min(scan->last_partition, bound);
		}
	}

	foreach (cell, rights_visible_keyspaces(name))
		if (passes(node, lfirst(cell), tests))
			scan->keyspaces = lappend(scan->keyspaces, lfirst(cell));
}

static void
end_piece(PartitionsScan *scan)
{
	if (scan->progress != NULL)
		progress_end(scan->progress);
	scan->progress = NULL;
}

/* Go on to the next keyspace, or to the next listed partition of this one. */
static bool
begin_next_piece(PartitionsScan *scan)
{
	int64 first = scan->first_partition;
	int64 last = scan->last_partition;

	end_piece(scan);
	if (scan->next_piece == (int64) list_length(scan->keyspaces) * scan->pieces)
		return false;

	scan->keyspace = list_nth(scan->keyspaces, (int) (scan->next_piece / scan->pieces));
	if (scan->listed != NULL)
		first = last = scan->listed[scan->next_piece % scan->pieces];
	scan->next_piece++;

	scan->progress = progress_begin(scan->keyspace, first, last,
									layout_is_fixed(&scan->keyspace->layout));
	return true;
}

static bool
fetch(ForeignScanState *node, PartitionsScan *scan, Progress *progress)
{
	if (!scan->started)
		start(node, scan);
	while (scan->progress == NULL || !progress_next(scan->progress, progress))
		if (!begin_next_piece(scan))
			return false;
	return true;
}

static TupleTableSlot *
next_row(ForeignScanState *node)
{
	PartitionsScan *scan = node->fdw_state;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	MemoryContext per_row = MemoryContextSwitchTo(scan->context);
	Progress progress;
	bool found = fetch(node, scan, &progress);

	MemoryContextSwitchTo(per_row);
	if (!found)
		return slot;

	slot->tts_values[COL_KEYSPACE] = CStringGetTextDatum(scan->keyspace->name);
	slot->tts_values[COL_PARTITION] = Int64GetDatum(progress.partition);
	slot->tts_values[COL_FIRST_KEY] = Int64GetDatum(progress.range.first_key);
	slot->tts_values[COL_CAPACITY] = Int64GetDatum(progress.range.capacity);
	slot->tts_values[COL_USED] = Int64GetDatum(progress.used);
	memset(slot->tts_isnull, false, COLUMNS * sizeof(bool));
	return ExecStoreVirtualTuple(slot);
}

/* Serves both to rescan and to end. */
static void
stop_scan(ForeignScanState *node)
{
	PartitionsScan *scan = node->fdw_state;

	end_piece(scan);
	MemoryContextReset(scan->context);
	scan->started = false;
}

Datum
skgen_partitions_handler(PG_FUNCTION_ARGS)
{
	FdwRoutine *routine = makeNode(FdwRoutine);

	routine->GetForeignRelSize = estimate_size;
	routine->GetForeignPaths = add_paths;
	routine->GetForeignPlan = make_plan;
	routine->BeginForeignScan = begin_scan;
	routine->IterateForeignScan = next_row;
	routine->ReScanForeignScan = stop_scan;
	routine->EndForeignScan = stop_scan;
	PG_RETURN_POINTER(routine);
}
