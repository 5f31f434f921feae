/*
 * routing.c
 *		Round-robin for a column that routes rows to table partitions.
 *
 * A row is routed before any trigger sees it, so skgen_attach gives such a
 * column one of these functions as its default.  Like the trigger, they use the
 * table owner's right.  Since anyone can call them, they serve only a table that
 * is attached to the keyspace, and only a caller who could insert into it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "attach/ordered_batch.h"
#include "attach/routing.h"
#include "catalog/system_rows.h"
#include "catalog/tables.h"
#include "columns/attachment.h"
#include "compat.h"
#include "draw/draw.h"

typedef struct RoutingCall
{
	Oid table;
	Oid caller;
	Oid owner;
	DrawState draw;
	bool in_ordered_batch;
} RoutingCall;

/*
 * What a default gave the row now on its way to the trigger, which could not
 * otherwise tell that value from one that the insert supplied.
 */
static struct
{
	Oid table;
	RoutedBy column;
	int64 value;
	uint64 generation;
} last_choice;

static int64
note_choice(FunctionCallInfo fcinfo, RoutedBy column, int64 value)
{
	last_choice.table = PG_GETARG_OID(1);
	last_choice.column = column;
	last_choice.value = value;
	last_choice.generation = keyspace_generation;
	return value;
}

/* Which of a row's values came from a default, not the insert.  Ask once a row. */
RoutedBy
routing_chose(Oid table, int64 key, int64 partition)
{
	if (last_choice.table != table)
		return ROUTED_BY_INSERT;

	last_choice.table = InvalidOid;
	if (last_choice.generation == keyspace_generation &&
		last_choice.value ==
			(last_choice.column == ROUTED_BY_DEFAULT_KEY ? key : partition))
		return last_choice.column;
	return ROUTED_BY_INSERT;
}

static bool
takes_turns_in(Oid table, const char *keyspace)
{
	List *attachments = OidIsValid(table) ? attachment_list(table) : NIL;
	ListCell *cell;

	foreach (cell, attachments)
	{
		const Attachment *attachment = lfirst(cell);

		if (attachment->strategy == STRATEGY_ROUND_ROBIN &&
			strcmp(attachment->keyspace, keyspace) == 0)
			return true;
	}
	return false;
}

static bool
may_insert(Oid table)
{
	Oid argument = REGCLASSOID;

	if (pg_class_aclcheck(table, GetUserId(), ACL_INSERT) == ACLCHECK_OK)
		return true;
	return DatumGetBool(
		OidFunctionCall1(catalog_function("may_insert_indirectly", 1, &argument),
						 ObjectIdGetDatum(table)));
}

/* The arguments are the keyspace and the table. */
static RoutingCall *
ready_call(FunctionCallInfo fcinfo)
{
	RoutingCall *call = fcinfo->flinfo->fn_extra;
	Oid table = PG_GETARG_OID(1);
	const char *keyspace;

	if (call == NULL)
		call = fcinfo->flinfo->fn_extra =
			MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(RoutingCall));
	if (call->table == table && call->caller == GetUserId() &&
		draw_is_ready(&call->draw, call->owner) &&
		keyspace_arg_is(fcinfo, call->draw.handle.keyspace->name))
		return call;

	keyspace = keyspace_name_arg(fcinfo);
	if (!takes_turns_in(table, keyspace))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("table \"%s\" is not attached to keyspace \"%s\" by round-robin",
				   DatumGetCString(DirectFunctionCall1(regclassout, table)), keyspace),
			errhint(
				"Drop the column default that skgen_attach set, and attach the table again."));
	if (!may_insert(table))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(table));

	call->table = InvalidOid;
	call->caller = GetUserId();
	call->owner = table_owner(table);
	call->in_ordered_batch = ordered_batch_is_running();
	draw_open(&call->draw, keyspace, call->owner);
	call->table = table;
	return call;
}

PG_FUNCTION_INFO_V1(skgen_routing_key);
Datum
skgen_routing_key(PG_FUNCTION_ARGS)
{
	RoutingCall *call = ready_call(fcinfo);
	int64 partition;
	int64 key = call->in_ordered_batch ? ordered_batch_key(&call->draw)
									   : draw_in_turn(&call->draw, &partition);

	PG_RETURN_INT64(
		note_choice(fcinfo, ROUTED_BY_DEFAULT_KEY, draw_remember(&call->draw, key)));
}

PG_FUNCTION_INFO_V1(skgen_routing_partition);
Datum
skgen_routing_partition(PG_FUNCTION_ARGS)
{
	RoutingCall *call = ready_call(fcinfo);
	int64 partition = call->in_ordered_batch ? ordered_batch_turn(&call->draw)
											 : draw_turn(&call->draw);

	PG_RETURN_INT64(note_choice(fcinfo, ROUTED_BY_DEFAULT_PARTITION, partition));
}
