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
#include "parser/parse_func.h"
#include "utils/lsyscache.h"

#include "catalog.h"
#include "compat.h"

PG_FUNCTION_INFO_V1(skgen_next_support);
PG_FUNCTION_INFO_V1(skgen_stamp_support);

/* The function of the same name in skgen_catalog, with one more, internal, argument. */
static Oid
stable_twin(Oid function)
{
	List *name =
		list_make2(makeString(CATALOG_SCHEMA), makeString(get_func_name(function)));
	Oid twin_types[FUNC_MAX_ARGS + 1];
	Oid *types;
	int count;

	get_func_signature(function, &types, &count);
	memcpy(twin_types, types, count * sizeof(Oid));
	twin_types[count] = INTERNALOID;
	return LookupFuncName(name, count + 1, twin_types, false);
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
Datum
skgen_next_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request = (SupportRequestSimplify *) PG_GETARG_POINTER(0);
	NextValueExpr *marker;
	CoalesceExpr *either;
	FuncExpr *twin;

	if (!IsA(request, SupportRequestSimplify) || request->root != NULL)
		PG_RETURN_POINTER(NULL);

	/* The twin must not be a way around a REVOKE. */
	if (pg_proc_aclcheck(request->fcall->funcid, GetUserId(), ACL_EXECUTE) !=
		ACLCHECK_OK)
		PG_RETURN_POINTER(NULL);

	twin = copyObject(request->fcall);
	twin->funcid = stable_twin(twin->funcid);
	twin->args = lappend(twin->args, makeNullConst(INTERNALOID, -1, InvalidOid));

	marker = makeNode(NextValueExpr);
	marker->typeId = INT8OID;

	either = makeNode(CoalesceExpr);
	either->coalescetype = INT8OID;
	either->args = list_make2(twin, marker);
	either->location = -1;
	PG_RETURN_POINTER(either);
}

/* skgen_stamp() returns as many rows as its last argument says. */
Datum
skgen_stamp_support(PG_FUNCTION_ARGS)
{
	SupportRequestRows *request = (SupportRequestRows *) PG_GETARG_POINTER(0);
	Const *count;

	if (!IsA(request, SupportRequestRows) || request->node == NULL ||
		!IsA(request->node, FuncExpr))
		PG_RETURN_POINTER(NULL);

	count = llast(((FuncExpr *) request->node)->args);
	if (request->root != NULL)
		count = (Const *) estimate_expression_value(request->root, (Node *) count);
	if (!IsA(count, Const) || count->constisnull)
		PG_RETURN_POINTER(NULL);

	request->rows = (double) Max(DatumGetInt64(count->constvalue), 0);
	PG_RETURN_POINTER(request);
}
