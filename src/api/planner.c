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

#include "api/planner.h"
#include "catalog/tables.h"
#include "compat.h"

static set_rel_pathlist_hook_type next_pathlist_hook;

/* How a plan's dependency on skgen_draw_support() is recorded. */
static uint32 support_hash;

PG_FUNCTION_INFO_V1(skgen_draw_support);

/* The function of the same name in skgen_catalog, with one more, internal, argument. */
static Oid
stable_twin(Oid function)
{
	Oid twin_types[FUNC_MAX_ARGS + 1];
	Oid *types;
	int count;

	get_func_signature(function, &types, &count);
	memcpy(twin_types, types, count * sizeof(Oid));
	twin_types[count] = INTERNALOID;
	return catalog_function(get_func_name(function), count + 1, twin_types);
}

/*
 * COPY inserts rows in batches only if no default is volatile, in case one
 * reads the table.  It makes an exception for sequences, and a draw deserves
 * the same.  So outside a query, which is how COPY plans a default, turn a draw
 * into
 *
 *		COALESCE(twin(arguments), NextValueExpr)
 *
 * The twin is the same C function declared STABLE, and never returns null, so
 * the NextValueExpr is never evaluated.  COPY overlooks it, but to everything
 * else it keeps the expression volatile.  Without it, ADD COLUMN would give
 * every row the same key.
 */
static Node *
disguise_for_copy(FuncExpr *call)
{
	NextValueExpr *marker;
	CoalesceExpr *either;
	FuncExpr *twin;

	if (call->funcretset || call->funcresulttype != INT8OID)
		return NULL;

	/* The twin must not be a way around a REVOKE. */
	if (pg_proc_aclcheck(call->funcid, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK)
		return NULL;

	twin = copyObject(call);
	twin->funcid = stable_twin(twin->funcid);
	twin->args = lappend(twin->args, makeNullConst(INTERNALOID, -1, InvalidOid));

	marker = makeNode(NextValueExpr);
	marker->typeId = INT8OID;

	either = makeNode(CoalesceExpr);
	either->coalescetype = INT8OID;
	either->args = list_make2(twin, marker);
	either->location = -1;
	return (Node *) either;
}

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
			PG_RETURN_POINTER(disguise_for_copy(simplify->fcall));
		if (simplify->root->glob != NULL)
			mark_plan(simplify->root, fcinfo->flinfo->fn_oid);
	}
	PG_RETURN_POINTER(NULL);
}
