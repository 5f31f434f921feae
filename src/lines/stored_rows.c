/*
 * stored_rows.c
 *		Was the row that a BEFORE trigger last returned stored as it was?
 *
 * The executor does not say: ON CONFLICT may have dropped it, or made it an
 * update.  But the transaction's own counts for the table, those shown in
 * pg_stat_xact_user_tables, are exact and cost nothing to read.  Where nothing
 * is counted, the answer is always no.
 */
#include "postgres.h"

#include "catalog/pg_trigger.h"
#include "utils/rel.h"

#include "catalog/tables.h"
#include "lines/stored_rows.h"

/* Rows that have been numbered, in any of the backend's statements. */
static uint64 rows_seen;

/* Our own triggers only fill their columns, and fire before those that read them. */
static bool
may_change_line(const Trigger *trigger)
{
	return TRIGGER_TYPE_MATCHES(trigger->tgtype, TRIGGER_TYPE_ROW, TRIGGER_TYPE_BEFORE,
								TRIGGER_TYPE_INSERT) &&
		   trigger->tgfoid != catalog_function("fill_line_number", 0, NULL) &&
		   trigger->tgfoid != catalog_function("fill_key", 0, NULL);
}

void
stored_rows_init(StoredRows *rows, const TriggerData *data)
{
	const TriggerDesc *triggers = data->tg_relation->trigdesc;

	*rows = (StoredRows){.table = data->tg_relation, .fires_last = true};
	for (int i = triggers->numtriggers - 1;
		 i >= 0 && triggers->triggers[i].tgoid != data->tg_trigger->tgoid; i--)
		if (may_change_line(&triggers->triggers[i]))
			rows->fires_last = false;
}

/* Has the table had one insert, and no other change, since the last call? */
static bool
grew_by_one(StoredRows *rows)
{
	const PgStat_TableStatus *status = rows->table->pgstat_info;
	const PgStat_TableXactStatus *counts = status != NULL ? status->trans : NULL;
	StoredRows before = *rows;

	rows->subtransaction = counts;
	if (counts == NULL)
		return false;

	/* A speculative insert that is taken back counts as a delete too. */
	rows->inserted = counts->tuples_inserted;
	rows->changed = counts->tuples_updated + counts->tuples_deleted;
	return rows->fires_last && rows->subtransaction == before.subtransaction &&
		   rows->inserted == before.inserted + 1 && rows->changed == before.changed;
}

/* Call for each row.  Was the previous one stored as numbered, with no other since? */
bool
stored_rows_follow_last(StoredRows *rows)
{
	bool was_stored = grew_by_one(rows);
	bool interrupted = rows->last_row != rows_seen;

	rows->last_row = ++rows_seen;
	return was_stored && !interrupted;
}
