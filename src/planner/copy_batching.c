/*
 * copy_batching.c
 *		Lets COPY insert in batches although a default draws keys.
 *
 * COPY inserts rows in batches only if no default is volatile, in case one
 * reads the table.  It makes an exception for sequences, and a draw deserves
 * the same.  So outside a query, which is how COPY plans a default, a draw
 * becomes
 *
 *		RelabelType(COALESCE(stand_in(arguments, NULL), NextValueExpr))
 *
 * The stand-in is the same C function declared STABLE, under the same name in
 * skgen_catalog.  One more argument, of type internal, keeps SQL from calling it.
 * It never returns null, so the NextValueExpr is never evaluated.  COPY overlooks
 * that node, but to everything else it keeps the expression volatile.  Without
 * it, ADD COLUMN would give every row the same key.
 *
 * Citus evaluates the arguments of a bare COALESCE one by one, and would run the
 * NextValueExpr.  It evaluates a RelabelType as a whole.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "planner/copy_batching.h"
#include "compat.h"

/* InvalidOid if it has none.  A look-up by name would need USAGE on the schema. */
static Oid
stand_in_for(Oid function, Oid schema)
{
	Oid *types;
	int count;

	get_func_signature(function, &types, &count);
	types = repalloc(types, (count + 1) * sizeof(Oid));
	types[count] = INTERNALOID;
	return GetSysCacheOid3(
		PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(get_func_name(function)),
		PointerGetDatum(buildoidvector(types, count + 1)), ObjectIdGetDatum(schema));
}

static bool
may_execute(Oid function)
{
	return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
}

/* Returns NULL to leave the call as it is. */
Node *
rewrite_for_copy(const FuncExpr *call, Oid stand_in_schema)
{
	Oid stand_in = stand_in_for(call->funcid, stand_in_schema);
	FuncExpr *stable_call;
	NextValueExpr *marker;
	CoalesceExpr *either;

	/*
	 * The right to execute the real function alone decides, as in an INSERT: the
	 * stand-in must neither get around a REVOKE nor add one.
	 */
	if (!OidIsValid(stand_in) || !may_execute(call->funcid) || !may_execute(stand_in))
		return NULL;

	stable_call = copyObject(unconstify(FuncExpr *, call));
	stable_call->funcid = stand_in;
	stable_call->args =
		lappend(stable_call->args, makeNullConst(INTERNALOID, -1, InvalidOid));

	marker = makeNode(NextValueExpr);
	marker->typeId = call->funcresulttype;

	either = makeNode(CoalesceExpr);
	either->coalescetype = call->funcresulttype;
	either->args = list_make2(stable_call, marker);
	either->location = -1;

	return (Node *) makeRelabelType((Expr *) either, call->funcresulttype, -1,
									InvalidOid, COERCE_IMPLICIT_CAST);
}
