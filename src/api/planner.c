/*
 * planner.c
 *		Planner support for the functions that draw keys.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/planmain.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "api/copy_batching.h"
#include "api/planner.h"
#include "catalog/tables.h"
#include "compat.h"

static set_rel_pathlist_hook_type next_pathlist_hook;

/* How a plan's dependency on skgen_draw_support() is recorded. */
static uint32 support_hash;

PG_FUNCTION_INFO_V1(skgen_draw_support);

/* skgen_stamp() returns as many rows as its last argument says. */
static Node *
estimate_stamps(SupportRequestRows *request)
{
	Const *count;

	if (request->node == NULL || !IsA(request->node, FuncExpr))
		return NULL;

	count = llast(((FuncExpr *) request->node)->args);
	if (request->root != NULL)
		count = (Const *) estimate_expression_value(request->root, (Node *) count);
	if (!IsA(count, Const) || count->constisnull)
		return NULL;

	request->rows = (double) Max(DatumGetInt64(count->constvalue), 0);
	return (Node *) request;
}

/* A dependency on the support function marks the plan as one that draws. */
static void
mark_plan(PlannerInfo *root, Oid support)
{
	support_hash = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(support));
	record_plan_function_dependency(root, support);
}

static bool
is_marked(const PlannerGlobal *plan)
{
	ListCell *cell;

	foreach (cell, plan->invalItems)
		if (lfirst_node(PlanInvalItem, cell)->hashValue == support_hash)
			return true;
	return false;
}

/*
 * Memoize looks for volatile functions only in a relation's target list and
 * conditions.  It would miss a draw inside a LATERAL item, and replay its keys
 * for every outer row with the same arguments.
 */
static void
forbid_memoize(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry)
{
	if (entry->lateral && is_marked(root->glob))
		rel->reltarget->has_volatile_expr = VOLATILITY_VOLATILE;
	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, index, entry);
}

/* Calling the support function loads the library, in time for the same plan. */
void
planner_init(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = forbid_memoize;
}

Datum
skgen_draw_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestRows))
		PG_RETURN_POINTER(estimate_stamps((SupportRequestRows *) request));

	if (IsA(request, SupportRequestSimplify))
	{
		SupportRequestSimplify *simplify = (SupportRequestSimplify *) request;

		if (simplify->root == NULL)
			PG_RETURN_POINTER(rewrite_for_copy(
				simplify->fcall, get_func_namespace(fcinfo->flinfo->fn_oid)));
		if (simplify->root->glob != NULL)
			mark_plan(simplify->root, fcinfo->flinfo->fn_oid);
	}
	PG_RETURN_POINTER(NULL);
}
