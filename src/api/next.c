/*
 * next.c
 *		The SQL functions that draw keys.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"

#include "adopt/inserters.h"
#include "arguments.h"
#include "attach/ordered_batch.h"
#include "draw/draw.h"

/* Who may call a function, besides the keyspace's owner. */
typedef enum Callers
{
	GRANTEES_ONLY,
	INSERTERS_TOO, /* of its adopted columns, whose defaults make the call */
} Callers;

typedef struct NamedState
{
	NameData name; /* padded with zeroes */
	DrawState draw;
} NamedState;

/* What one call in a query remembers from row to row. */
typedef struct CallSite
{
	NamedState *current;
	bool name_is_constant;
	bool began_in_batch; /* PL/pgSQL may keep the site after the batch has ended */
	NamedState first;
	HTAB *others; /* made when a second keyspace turns up */

	/* The keys that skgen_stamp() has yet to return, if it is under way. */
	bool stamping;
	int64 stamps_left;
	int64 last_stamp;
} CallSite;

PG_FUNCTION_INFO_V1(skgen_next);
PG_FUNCTION_INFO_V1(skgen_next_in_turn);
PG_FUNCTION_INFO_V1(skgen_next_partition);
PG_FUNCTION_INFO_V1(skgen_reserve);
PG_FUNCTION_INFO_V1(skgen_stamp);

/* A parameter will not do: PL/pgSQL keeps a call site while its variables change. */
static bool
first_argument_is_constant(FmgrInfo *function)
{
	Node *call = function->fn_expr;

	return call != NULL && IsA(call, FuncExpr) &&
		   IsA(linitial(((FuncExpr *) call)->args), Const);
}

static NamedState *
switch_keyspace(FmgrInfo *function, const NameData *name)
{
	CallSite *site = function->fn_extra;
	NamedState *named;
	bool found;

	if (site == NULL)
	{
		site = function->fn_extra =
			MemoryContextAllocZero(function->fn_mcxt, sizeof(CallSite));
		site->name_is_constant = first_argument_is_constant(function);
		site->began_in_batch = ordered_batch_is_running();
		site->first.name = *name;
		return site->current = &site->first;
	}
	if (memcmp(&site->first.name, name, sizeof(NameData)) == 0)
		return site->current = &site->first;

	if (site->others == NULL)
	{
		HASHCTL options = {.keysize = NAMEDATALEN,
						   .entrysize = sizeof(NamedState),
						   .hcxt = function->fn_mcxt};

		site->others = hash_create("skgen call site", 8, &options,
								   HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
	}
	named = hash_search(site->others, name, HASH_ENTER, &found);
	if (!found)
		named->draw = (DrawState){0};
	return site->current = named;
}

static pg_attribute_hot pg_noinline DrawState *
open_call_site(FunctionCallInfo fcinfo, Callers allowed)
{
	text *argument = DatumGetTextPP(required_arg(fcinfo, 0, "keyspace"));
	size_t length = VARSIZE_ANY_EXHDR(argument);
	NameData name = {0};
	NamedState *named;

	/* It must not be cut short to the name of another. */
	if (length >= NAMEDATALEN)
		keyspace_report_missing(text_to_cstring(argument));
	memcpy(NameStr(name), VARDATA_ANY(argument), length);

	named = switch_keyspace(fcinfo->flinfo, &name);
	if (draw_is_ready(&named->draw, GetUserId()))
		return &named->draw;

	if (allowed == INSERTERS_TOO)
		inserters_open(&named->draw, NameStr(name));
	else
		draw_open(&named->draw, NameStr(name), GetUserId());
	return &named->draw;
}

/* The state for the keyspace in the first argument, ready to draw. */
static pg_attribute_always_inline DrawState *
call_site_state(FunctionCallInfo fcinfo, Callers allowed)
{
	CallSite *site = fcinfo->flinfo->fn_extra;

	if (likely(site != NULL &&
			   (site->name_is_constant ||
				keyspace_arg_is(fcinfo, NameStr(site->current->name))) &&
			   draw_is_ready(&site->current->draw, GetUserId())))
		return &site->current->draw;
	return open_call_site(fcinfo, allowed);
}

pg_attribute_hot Datum
skgen_next(PG_FUNCTION_ARGS)
{
	int64 partition = required_int64_arg(fcinfo, 1, "partition");
	DrawState *draw = call_site_state(fcinfo, INSERTERS_TOO);

	PG_RETURN_INT64(draw_remember(draw, draw_keys(draw, partition, 1)));
}

/* An ordered batch takes one turn for all its rows. */
static inline bool
in_ordered_batch(FunctionCallInfo fcinfo)
{
	const CallSite *site = fcinfo->flinfo->fn_extra;

	return unlikely(site->began_in_batch) && ordered_batch_is_running();
}

Datum
skgen_next_in_turn(PG_FUNCTION_ARGS)
{
	DrawState *draw = call_site_state(fcinfo, INSERTERS_TOO);
	int64 partition;

	if (in_ordered_batch(fcinfo))
		PG_RETURN_INT64(draw_remember(draw, ordered_batch_key(draw)));
	PG_RETURN_INT64(draw_remember(draw, draw_in_turn(draw, &partition)));
}

Datum
skgen_next_partition(PG_FUNCTION_ARGS)
{
	DrawState *draw = call_site_state(fcinfo, INSERTERS_TOO);

	PG_RETURN_INT64(in_ordered_batch(fcinfo) ? ordered_batch_turn(draw)
											 : draw_turn(draw));
}

/* Draw for the arguments (keyspace, partition, count), and return the count. */
static int64
draw_requested(FunctionCallInfo fcinfo, int64 *last_key)
{
	int64 partition = required_int64_arg(fcinfo, 1, "partition");
	int64 count = required_int64_arg(fcinfo, 2, "count");

	if (count < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot draw %lld keys", (long long) count),
				errhint("Ask for 0 keys or more."));

	*last_key = draw_keys(call_site_state(fcinfo, GRANTEES_ONLY), partition, count) +
				(count - 1);
	return count;
}

Datum
skgen_reserve(PG_FUNCTION_ARGS)
{
	int64 last_key;
	int64 count = draw_requested(fcinfo, &last_key);
	Datum values[] = {Int64GetDatum(last_key - (count - 1)), Int64GetDatum(last_key)};
	bool nulls[] = {count == 0, count == 0};
	TupleDesc columns;

	get_call_result_type(fcinfo, NULL, &columns);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

static void
stop_stamping(Datum site)
{
	((CallSite *) DatumGetPointer(site))->stamping = false;
}

/*
 * Draws all the keys at once, then returns one a call.  It keeps its state in
 * the call site, since funcapi's macros need fn_extra for themselves.
 */
Datum
skgen_stamp(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	CallSite *site = fcinfo->flinfo->fn_extra;

	if (unlikely(site == NULL || !site->stamping))
	{
		int64 last_key;
		int64 count;

		if (set == NULL || !IsA(set, ReturnSetInfo))
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg(
					"set-valued function called in context that cannot accept a set"));

		count = draw_requested(fcinfo, &last_key);
		site = fcinfo->flinfo->fn_extra;
		site->stamps_left = count;
		site->last_stamp = last_key;

		/* The executor may stop early, and start over. */
		RegisterExprContextCallback(set->econtext, stop_stamping,
									PointerGetDatum(site));
		site->stamping = true;
	}

	if (likely(site->stamps_left > 0))
	{
		set->isDone = ExprMultipleResult;
		PG_RETURN_INT64(site->last_stamp - --site->stamps_left);
	}

	UnregisterExprContextCallback(set->econtext, stop_stamping, PointerGetDatum(site));
	site->stamping = false;
	set->isDone = ExprEndResult;
	PG_RETURN_NULL();
}
