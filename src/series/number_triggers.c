/*
 * number_triggers.c
 *		What a series hears from outside: rows of a restore or a subscription, the
 *		emptying of its table, and the end of a subscription.
 */
#include "postgres.h"

#include "catalog/pg_subscription.h"
#include "commands/event_trigger.h"
#include "commands/trigger.h"
#include "storage/lmgr.h"

#include "api/catalog_trigger.h"
#include "series/counts.h"
#include "series/notes.h"
#include "series/number_rows.h"
#include "series/trust.h"

PG_FUNCTION_INFO_V1(skgen_numbers_trigger);
PG_FUNCTION_INFO_V1(skgen_doubt_series);

/*
 * Migrations may have created the series on both servers.  If the publisher's never
 * replaces ours, as under copy_data = false, its numbers would count for nothing.
 */
static void
doubt_namesake(const NumberRow *arriving)
{
	const Keyspace *present = keyspace_find(arriving->keyspace);

	if (present != NULL && present->kind == KIND_SERIES &&
		present->run_id != arriving->run_id && !notes_read(present).has_namesake)
		notes_add(present, NOTE_NAMESAKE);
}

/* NULL for a row that is here already, as when a restore is run again. */
static HeapTuple
admit(HeapTuple tuple, TupleDesc columns)
{
	NumberRow row = number_row_read(tuple, columns);

	/* Text from a SQL_ASCII database gets other bytes along with an encoding. */
	if (row.note == NULL && row.scope_hash != scope_stored_hash(row.scope))
	{
		row.scope_hash = scope_stored_hash(row.scope);
		tuple = number_row_form(&row, columns);
	}
	if (SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA)
		doubt_namesake(&row);
	return catalog_has_same_key(&numbers_table, tuple, columns, NUMBERS_KEY_COLUMNS)
			   ? NULL
			   : tuple;
}

static List *
all_series(void)
{
	List *series = NIL;
	ListCell *cell;

	foreach (cell, keyspace_list())
		if (((const Keyspace *) lfirst(cell))->kind == KIND_SERIES)
			series = lappend(series, lfirst(cell));
	return series;
}

/*
 * Before each row's insert, and around an UPDATE, DELETE or TRUNCATE statement.  When
 * a test cleaner empties the table, each series remains, unused.
 */
Datum
skgen_numbers_trigger(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = trigger_on(fcinfo, catalog_relid(&numbers_table));
	ListCell *cell;

	if (TRIGGER_FIRED_FOR_ROW(trigger->tg_event))
		return PointerGetDatum(
			admit(trigger->tg_trigtuple, RelationGetDescr(trigger->tg_relation)));

	LockRelation(trigger->tg_relation, AccessExclusiveLock);
	notes_announce_change();
	if (TRIGGER_FIRED_AFTER(trigger->tg_event))
	{
		counts_let_go();
		foreach (cell, all_series())
			notes_begin(lfirst(cell));
	}
	return PointerGetDatum(NULL);
}

/* Before DROP SUBSCRIPTION, after which nothing would show what it left out. */
Datum
skgen_doubt_series(PG_FUNCTION_ARGS)
{
	const EventTriggerData *event = (EventTriggerData *) fcinfo->context;
	Subscribed subscribed;
	ListCell *cell;
	Oid ending;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo) ||
		!IsA(event->parsetree, DropSubscriptionStmt))
		ereport(
			ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
			errmsg(
				"function must be called as an event trigger for DROP SUBSCRIPTION"));

	ending = get_subscription_oid(((DropSubscriptionStmt *) event->parsetree)->subname,
								  true);
	subscribed = subscriptions_read();
	if (list_member_oid(subscribed.subscriptions, ending))
		foreach (cell, all_series())
			trust_end_subscription(lfirst(cell), &subscribed, ending);
	PG_RETURN_VOID();
}
