/*
 * numbering.c
 *		skgen_number and skgen_advance_number.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "arguments.h"
#include "series/counts.h"
#include "series/series.h"
#include "series/trust.h"
#include "series/updates.h"

PG_FUNCTION_INFO_V1(skgen_number);
PG_FUNCTION_INFO_V1(skgen_number_for_update);
PG_FUNCTION_INFO_V1(skgen_advance_number);

typedef struct ScopeArgument
{
	ScopePartWriter write;
	Datum last_value;
} ScopeArgument;

/* What one place in a query keeps from call to call. */
typedef struct CallSite
{
	KeyspaceHandle handle;
	Count *count; /* of the last call, for as long as the handle is current */
	bool has_vouched;

	int first; /* the scope's first argument */
	int arguments;
	bool is_array;	  /* the scope came as VARIADIC array */
	bool is_by_value; /* the same datums mean the same scope */
	StringInfoData parts;
	ScopeArgument scope[FLEXIBLE_ARRAY_MEMBER];
} CallSite;

static CallSite *
make_call_site(FunctionCallInfo fcinfo, int first)
{
	FmgrInfo *function = fcinfo->flinfo;
	MemoryContext caller = MemoryContextSwitchTo(function->fn_mcxt);
	int arguments = PG_NARGS() - first;
	CallSite *site =
		palloc0(offsetof(CallSite, scope) + arguments * sizeof(ScopeArgument));

	initStringInfo(&site->parts);
	MemoryContextSwitchTo(caller);
	site->first = first;
	site->arguments = arguments;
	site->is_array = get_fn_expr_variadic(function);
	site->is_by_value = !site->is_array;

	if (arguments > 0 &&
		(function->fn_expr == NULL || !IsA(function->fn_expr, FuncExpr)))
		ereport(ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
				errmsg("could not determine the types of the scope"),
				errhint("Call the function from a query."));
	for (int i = 0; i < arguments; i++)
	{
		Node *argument = list_nth(((FuncExpr *) function->fn_expr)->args, first + i);
		Oid type = exprType(argument);

		if (site->is_array)
			type = get_base_element_type(type);
		site->scope[i].write = scope_part_writer(type, exprCollation(argument));
		site->is_by_value &= get_typbyval(type);
	}
	function->fn_extra = site;
	return site;
}

static pg_noinline Count *
find_count(CallSite *site, FunctionCallInfo fcinfo)
{
	const NullableDatum *arguments = &fcinfo->args[site->first];
	Count *previous = site->count;
	Scope scope;

	site->count = NULL;
	resetStringInfo(&site->parts);
	for (int i = 0; i < site->arguments; i++)
	{
		scope_require_value(arguments[i].isnull);
		site->scope[i].last_value = arguments[i].value;
		if (!site->is_array)
			scope_add_part(&site->parts, site->scope[i].write, arguments[i].value);
	}
	scope = site->is_array ? scope_from_array(arguments[0].value, site->scope[0].write)
						   : scope_of(&site->parts);

	site->count = previous != NULL && scope_equals(count_scope(previous), scope)
					  ? previous
					  : count_for(site->handle.keyspace, scope);
	return site->count;
}

static pg_noinline void
open_series(CallSite *site, FunctionCallInfo fcinfo)
{
	KeyspaceHandle handle;

	series_require_local(series_open(&handle, keyspace_name_arg(fcinfo), GetUserId()));
	site->handle = handle;
	site->has_vouched = false;
	site->count = NULL;
}

/* The count of the series in the first argument and the scope in the last ones. */
static pg_attribute_always_inline Count *
count_from_arguments(FunctionCallInfo fcinfo, int first)
{
	CallSite *site = fcinfo->flinfo->fn_extra;

	if (unlikely(site == NULL))
		site = make_call_site(fcinfo, first);
	if (unlikely(!series_is_open(&site->handle, GetUserId()) ||
				 !keyspace_arg_is(fcinfo, site->handle.keyspace->name)))
		open_series(site, fcinfo);

	if (site->count == NULL || !site->is_by_value)
		return find_count(site, fcinfo);
	for (int i = 0; i < site->arguments; i++)
		if (PG_ARGISNULL(first + i) ||
			PG_GETARG_DATUM(first + i) != site->scope[i].last_value)
			return find_count(site, fcinfo);
	return site->count;
}

Datum
skgen_number(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(count_next(count_from_arguments(fcinfo, 1)));
}

/* See updates.c.  Even a value that is thrown away must pass the constraints. */
Datum
skgen_number_for_update(PG_FUNCTION_ARGS)
{
	Count *count = count_from_arguments(fcinfo, UPDATE_ARG_SCOPE);
	TransactionId xmin = PG_ARGISNULL(UPDATE_ARG_XMIN)
							 ? InvalidTransactionId
							 : PG_GETARG_TRANSACTIONID(UPDATE_ARG_XMIN);
	bool will_be_stored =
		PG_ARGISNULL(UPDATE_ARG_TABLE) ||
		updates_lock_row(PG_GETARG_OID(UPDATE_ARG_TABLE),
						 (ItemPointer) PG_GETARG_POINTER(UPDATE_ARG_ROW), xmin);
	int64 number = count_next(count);

	if (!will_be_stored)
		count_hand_back(count);
	PG_RETURN_INT64(number);
}

Datum
skgen_advance_number(PG_FUNCTION_ARGS)
{
	int64 next_number = required_int64_arg(fcinfo, 1, "next_number");
	Count *count = count_from_arguments(fcinfo, 2);
	CallSite *site = fcinfo->flinfo->fn_extra;

	if (!site->has_vouched)
		trust_vouch(site->handle.keyspace);
	site->has_vouched = true;
	count_hold(count, Max(next_number, PG_INT64_MIN + 1) - 1, false);
	PG_RETURN_VOID();
}
