/*
 * partitions_view.c
 *		The foreign table behind skgen_partitions.
 *
 * A keyspace can have millions of partitions, and a query usually asks about a
 * few.  A function cannot see the WHERE clause, but a foreign scan can.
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
	KEYSPACE_IN,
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
	int nlisted;

	int next_keyspace;
	const Keyspace *keyspace;
	ProgressScan *progress;
	int next_listed; /* the first that the scan of this keyspace has not passed */
	int passed_over; /* how many partitions it has read that are not listed */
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
		Condition each;

		*value = lsecond(any->args);
		each = classify_comparison(any->opno, any->inputcollid, linitial(any->args),
								   *value);
		if (any->useOr && each == PARTITION_IS)
			return PARTITION_IN;
		if (any->useOr && each == KEYSPACE_IS)
			return KEYSPACE_IN;
	}
	return NO_CONDITION;
}

/*
 * The scan meets these in full.  If the executor tested them again, it would go
 * through the whole of an array for each row.
 */
static bool
is_exact(Condition condition)
{
	return condition == KEYSPACE_IN || condition == KEYSPACE_PASSES ||
		   condition == PARTITION_IN;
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
	List *to_test = NIL;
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
		if (!is_exact(condition))
			to_test = lappend(to_test, lfirst(cell));
	}
	return make_foreignscan(target_list, to_test, rel->relid, values, conditions, NIL,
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

/* Lists the array's partitions, less those that an earlier list leaves out. */
static void
list_partitions(PartitionsScan *scan, ArrayType *array)
{
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	Oid type = getBaseType(ARR_ELEMTYPE(array));
	int64 *listed =
		palloc(ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) * sizeof(int64));
	size_t count = 0;
	Datum element;
	bool isnull;

	while (array_iterate(elements, &element, &isnull))
	{
		if (isnull)
			continue;
		listed[count] = integer_from_datum(element, type);
		if (scan->listed == NULL || bsearch(&listed[count], scan->listed, scan->nlisted,
											sizeof(int64), compare_partitions) != NULL)
			count++;
	}

	qsort(listed, count, sizeof(int64), compare_partitions);
	scan->nlisted = (int) qunique(listed, count, sizeof(int64), compare_partitions);
	scan->listed = listed;
}

static int
compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *) a, *(char *const *) b);
}

/* Those of the keyspaces that the array names. */
static List *
keep_named(List *keyspaces, ArrayType *array)
{
	ArrayIterator elements = array_create_iterator(array, 0, NULL);
	char **names =
		palloc(ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) * sizeof(char *));
	List *named = NIL;
	size_t count = 0;
	ListCell *cell;
	Datum element;
	bool isnull;

	while (array_iterate(elements, &element, &isnull))
		if (!isnull)
			names[count++] = TextDatumGetCString(element);
	qsort(names, count, sizeof(char *), compare_names);

	foreach (cell, keyspaces)
	{
		const char *name = ((const Keyspace *) lfirst(cell))->name;

		if (bsearch(&name, names, count, sizeof(char *), compare_names) != NULL)
			named = lappend(named, lfirst(cell));
	}
	return named;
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
	List *name_arrays = NIL;
	List *tests = NIL;
	List *keyspaces;
	ListCell *cell;
	ListCell *condition_cell;
	ListCell *value_cell;

	*scan = (PartitionsScan){.values = scan->values,
							 .context = scan->context,
							 .started = true,
							 .last_partition = PG_INT64_MAX};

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
		else if (condition == KEYSPACE_IN)
			name_arrays = lappend(name_arrays, DatumGetArrayTypeP(value));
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

	if (scan->listed != NULL)
	{
		if (scan->nlisted == 0)
			return;
		scan->first_partition = Max(scan->first_partition, scan->listed[0]);
		scan->last_partition =
			Min(scan->last_partition, scan->listed[scan->nlisted - 1]);
	}

	keyspaces = rights_visible_keyspaces(name);
	foreach (cell, name_arrays)
		keyspaces = keep_named(keyspaces, lfirst(cell));
	foreach (cell, keyspaces)
		if (((Keyspace *) lfirst(cell))->kind != KIND_SERIES &&
			passes(node, lfirst(cell), tests))
			scan->keyspaces = lappend(scan->keyspaces, lfirst(cell));
}

static void
end_range(PartitionsScan *scan)
{
	if (scan->progress != NULL)
		progress_end(scan->progress);
	scan->progress = NULL;
}

static void
begin_range(PartitionsScan *scan, int64 first, int64 last)
{
	end_range(scan);
	scan->progress = progress_begin(scan->keyspace, first, last,
									layout_is_fixed(&scan->keyspace->layout));
}

/* Moves to the first listed partition that is not below this one, if there is one. */
static bool
seek_listed(PartitionsScan *scan, int64 partition)
{
	int end = scan->nlisted;

	while (scan->next_listed < end)
	{
		int middle = scan->next_listed + (end - scan->next_listed) / 2;

		if (scan->listed[middle] < partition)
			scan->next_listed = middle + 1;
		else
			end = middle;
	}
	return scan->next_listed < scan->nlisted;
}

/*
 * Reading through is quicker where the keyspace has few partitions, and looking up
 * where the list has.  So read until that has wasted as much as looking up all of
 * them would cost, and look up the rest.
 */
static bool
fetch_listed(PartitionsScan *scan, Progress *progress)
{
	while (scan->passed_over < scan->nlisted)
	{
		if (!progress_next(scan->progress, progress) ||
			!seek_listed(scan, progress->partition))
			return false;
		if (scan->listed[scan->next_listed] == progress->partition)
			return true;
		scan->passed_over++;
	}

	while (scan->next_listed < scan->nlisted)
	{
		int64 partition = scan->listed[scan->next_listed++];

		begin_range(scan, partition, partition);
		if (progress_next(scan->progress, progress))
			return true;
	}
	return false;
}

static bool
fetch_in_keyspace(PartitionsScan *scan, Progress *progress)
{
	return scan->listed != NULL ? fetch_listed(scan, progress)
								: progress_next(scan->progress, progress);
}

static bool
fetch(ForeignScanState *node, PartitionsScan *scan, Progress *progress)
{
	if (!scan->started)
		start(node, scan);
	while (scan->progress == NULL || !fetch_in_keyspace(scan, progress))
	{
		end_range(scan);
		if (scan->next_keyspace == list_length(scan->keyspaces))
			return false;

		scan->keyspace = list_nth(scan->keyspaces, scan->next_keyspace++);
		scan->next_listed = scan->passed_over = 0;
		begin_range(scan, scan->first_partition, scan->last_partition);
	}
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

	end_range(scan);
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
