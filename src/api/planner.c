/*
 * planner.c
 *		Planner support for the functions that draw keys.
 */
#include "postgres.h"

#include "fmgr.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "api/planner.h"
#include "planner/copy_batching.h"
#include "planner/early_plans.h"
#include "planner/lateral.h"
#include "series/updates.h"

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

void
planner_init(void)
{
	lateral_init();
	early_plans_init();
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
		Oid stand_ins = get_func_namespace(fcinfo->flinfo->fn_oid);

		if (simplify->root == NULL)
			PG_RETURN_POINTER(rewrite_for_copy(simplify->fcall, stand_ins));
		PG_RETURN_POINTER(
			updates_rewrite(simplify->fcall, simplify->root->parse, stand_ins));
	}
	PG_RETURN_POINTER(NULL);
}
