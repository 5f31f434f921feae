/*
 * early_plans.c
 *		Deals with the plans that were made before the library was loaded.
 *
 * A draw inside a PL/pgSQL function loads the library only when it runs, too late
 * for lateral.c to see the query that called the function.  Cached plans are made
 * again.  Those that are running get the same two remedies as in lateral.c, as
 * far as a finished plan allows.  All of this happens once in a backend.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/plancache.h"

#include "catalog/listeners.h"
#include "executors.h"
#include "planner/drawing_functions.h"
#include "planner/early_plans.h"
#include "planner/lateral.h"

/* The way from a plan node up to the top of its tree. */
typedef struct Ancestry
{
	Plan *plan;
	const struct Ancestry *parent;
} Ancestry;

typedef void (*NodeVisitor)(const PlannedStmt *statement, const Ancestry *node);

/* When the transaction began that loaded the library.  No executor outlives it. */
static TimestampTz unchecked_transaction;

static List *
children_of(Plan *plan)
{
	if (IsA(plan, Append))
		return ((Append *) plan)->appendplans;
	if (IsA(plan, MergeAppend))
		return ((MergeAppend *) plan)->mergeplans;
	if (IsA(plan, SubqueryScan))
		return list_make1(((SubqueryScan *) plan)->subplan);
	if (IsA(plan, CustomScan))
		return ((CustomScan *) plan)->custom_plans;
	if (innerPlan(plan) != NULL)
		return list_make2(outerPlan(plan), innerPlan(plan));
	return outerPlan(plan) != NULL ? list_make1(outerPlan(plan)) : NIL;
}

/* The expressions that a node's output comes from. */
static Node *
expressions_of(Plan *plan)
{
	List *source = IsA(plan, FunctionScan) ? ((FunctionScan *) plan)->functions
				   : IsA(plan, ValuesScan) ? ((ValuesScan *) plan)->values_lists
										   : NIL;

	return (Node *) list_concat_copy(plan->targetlist, source);
}

static void
visit_tree(const PlannedStmt *statement, Plan *plan, const Ancestry *parent,
		   NodeVisitor visitor)
{
	Ancestry node = {plan, parent};
	ListCell *cell;

	check_stack_depth();
	visitor(statement, &node);
	foreach (cell, children_of(plan))
		visit_tree(statement, lfirst(cell), &node, visitor);
}

static bool
has_lateral_item(const PlannedStmt *statement)
{
	ListCell *cell;

	foreach (cell, statement->rtable)
		if (lfirst_node(RangeTblEntry, cell)->lateral)
			return true;
	return false;
}

/* Visit the plans of the executors in a memory context and below it. */
static void
visit_executors(MemoryContext context, NodeVisitor visitor)
{
	const EState *estate = executor_owning(context);

	check_stack_depth();
	if (estate != NULL && estate->es_plannedstmt != NULL &&
		has_lateral_item(estate->es_plannedstmt))
	{
		const PlannedStmt *statement = estate->es_plannedstmt;
		ListCell *cell;

		foreach (cell, lappend(list_copy(statement->subplans), statement->planTree))
			if (lfirst(cell) != NULL)
				visit_tree(statement, lfirst(cell), NULL, visitor);
	}
	for (MemoryContext child = context->firstchild; child != NULL;
		 child = child->nextchild)
		visit_executors(child, visitor);
}

/*
 * Memoize empties its cache whenever a parameter changes that is not in its key.
 * Its running state shares the plan's set of those, so change the set in place.
 * A set must not end in an empty word: leave one member, which is no parameter.
 */
static void
empty_on_every_rescan(Memoize *memoize)
{
	Bitmapset *keys = memoize->keyparamids;

	if (keys == NULL)
		return;
	memset(keys->words, 0, keys->nwords * sizeof(bitmapword));
	for (int bit = 0; bit < BITS_PER_BITMAPWORD; bit++)
	{
		if (!bms_is_member((keys->nwords - 1) * BITS_PER_BITMAPWORD + bit,
						   memoize->plan.allParam))
		{
			keys->words[keys->nwords - 1] = (bitmapword) 1 << bit;
			break;
		}
	}
}

/* Subplans and WITH queries are taken to be volatile, to spare following them. */
static void
stop_memoizing(const PlannedStmt *statement, const Ancestry *node)
{
	Plan *plan = node->plan;
	Node *expressions = expressions_of(plan);

	if (!IsA(plan, CteScan) && plan->initPlan == NIL &&
		!contain_subplans(expressions) && !contain_volatile_functions(expressions))
		return;

	for (const Ancestry *above = node; above != NULL; above = above->parent)
		if (IsA(above->plan, Memoize))
			empty_on_every_rescan((Memoize *) above->plan);
}

static bool
note_wrapper(Oid function, void *found)
{
	*(Oid *) found = function;
	return !OidIsValid(get_func_support(function)) && function_draws(function);
}

/* Finds a user's function that draws.  A plan with one of ours has been checked. */
static bool
find_wrapper(Node *node, void *found)
{
	return node != NULL && (check_functions_in_node(node, note_wrapper, found) ||
							expression_tree_walker(node, find_wrapper, found));
}

/*
 * The range table index of the LATERAL item that a node belongs to, or 0.  The
 * scan of a subquery may have been left out of the plan, so take the last one.
 */
static int
lateral_item_of(const PlannedStmt *statement, Plan *plan)
{
	if (IsA(plan, FunctionScan))
	{
		Index scanned = ((Scan *) plan)->scanrelid;

		if (rt_fetch(scanned, statement->rtable)->lateral)
			return (int) scanned;
	}
	for (int i = list_length(statement->rtable); i > 0; i--)
	{
		RangeTblEntry *entry = rt_fetch(i, statement->rtable);

		if (entry->lateral &&
			(entry->rtekind == RTE_SUBQUERY || entry->rtekind == RTE_VALUES))
			return i;
	}
	return 0;
}

/* Partitions and inheriting tables are numbered last, so go by the table in FROM. */
static Index
topmost_parent(const PlannedStmt *statement, Index scanned)
{
	for (int i = list_length(statement->appendRelations) - 1; i >= 0; i--)
	{
		AppendRelInfo *link = list_nth(statement->appendRelations, i);

		if (link->child_relid == scanned)
			scanned = link->parent_relid;
	}
	return scanned;
}

/* Could this side of a join bring several rows of something on the item's left? */
static bool
may_repeat_left(const PlannedStmt *statement, Plan *plan, int item)
{
	List *children = children_of(plan);
	ListCell *cell;
	int scanned;
	Oid table;

	foreach (cell, children)
		if (may_repeat_left(statement, lfirst(cell), item))
			return true;
	if (children != NIL || IsA(plan, Result) ||
		(IsA(plan, FunctionScan) && !expression_returns_set(expressions_of(plan))))
		return false;

	/*
	 * The tables in a subquery or view are numbered after the whole outer query, and
	 * one scan may stand for both sides of a self-join.
	 */
	scanned = (int) topmost_parent(statement, ((Scan *) plan)->scanrelid);
	table = scanned > 0 ? rt_fetch(scanned, statement->rtable)->relid : InvalidOid;
	for (int i = 1; i < item; i++)
	{
		RangeTblEntry *entry = rt_fetch(i, statement->rtable);

		if (entry->rtekind == RTE_SUBQUERY ||
			(entry->inFromCl && OidIsValid(table) && entry->relid == table))
			return true;
	}
	return scanned < item;
}

/* A function runs again for its own arguments, not for those of the scan's output. */
static bool
depends_on(Plan *drawing, int parameter)
{
	ListCell *cell;

	if (!IsA(drawing, FunctionScan))
		return bms_is_member(parameter, drawing->extParam);
	foreach (cell, ((FunctionScan *) drawing)->functions)
		if (!bms_is_member(parameter, lfirst_node(RangeTblFunction, cell)->funcparams))
			return false;
	return true;
}

static bool
reruns_for_each_row(Join *join, Plan *drawing)
{
	ListCell *cell;

	if (IsA(join, NestLoop))
		foreach (cell, ((NestLoop *) join)->nestParams)
			if (depends_on(drawing, lfirst_node(NestLoopParam, cell)->paramno))
				return true;
	return false;
}

/* Could the join above "side" put a row from the drawing node in several rows? */
static bool
join_may_repeat(const PlannedStmt *statement, const Ancestry *side, Plan *drawing,
				int item)
{
	Plan *plan = side->parent->plan;
	Join *join = (Join *) plan;

	if (!IsA(plan, NestLoop) && !IsA(plan, HashJoin) && !IsA(plan, MergeJoin))
		return false;
	if (join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI)
		return false;
	if (side->plan == outerPlan(plan))
		return !join->inner_unique && may_repeat_left(statement, innerPlan(plan), item);
	return !reruns_for_each_row(join, drawing) &&
		   may_repeat_left(statement, outerPlan(plan), item);
}

static void
refuse_shared_draw(const PlannedStmt *statement, const Ancestry *node)
{
	int item = lateral_item_of(statement, node->plan);
	Oid wrapper;

	if (item == 0 || !find_wrapper(expressions_of(node->plan), &wrapper))
		return;

	for (const Ancestry *side = node; side->parent != NULL; side = side->parent)
		if (join_may_repeat(statement, side, node->plan, item))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("LATERAL call of %s could give several rows the same keys",
						   get_func_name(wrapper)),
					errdetail("The plan joins its rows to another relation after they "
							  "have been drawn."),
					errhint(LATERAL_DRAW_HINT));
}

/*
 * Loading must not fail, so the refusal waits for the first draw.  By then a plan
 * that was half made when the library was loaded is running, too.
 */
static pg_attribute_hot void
on_drawing(const Keyspace *keyspace, struct Claim *claim)
{
	if (unchecked_transaction == GetCurrentTransactionStartTimestamp())
	{
		visit_executors(TopMemoryContext, stop_memoizing);
		visit_executors(TopMemoryContext, refuse_shared_draw);
	}
	unchecked_transaction = 0;
}

void
early_plans_init(void)
{
	static const KeyspaceListener listener = {.drawing = on_drawing};

	if (!OidIsValid(MyDatabaseId))
		return;

	ResetPlanCache();
	visit_executors(TopMemoryContext, stop_memoizing);
	unchecked_transaction = GetCurrentTransactionStartTimestamp();
	keyspace_listen(&listener);
}
