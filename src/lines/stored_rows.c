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

#include "access/xact.h"
#include "utils/rel.h"

#include "catalog/tables.h"
#include "columns/trigger_order.h"
#include "lines/stored_rows.h"

/* Rows that have been numbered, in any of the backend's statements. */
static uint64 rows_seen;

/* Our own triggers only fill their columns, and fire before those that read them. */
static bool
may_change_line(const Trigger *trigger)
{
	return is_before_row_insert(trigger) &&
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

/* Those of the current subtransaction. */
static RowCounts
read_counts(const PgStat_TableStatus *status)
{
	const PgStat_TableXactStatus *level = status != NULL ? status->trans : NULL;
	RowCounts counts = {.subtransaction = GetCurrentSubTransactionId()};

	/* A speculative insert that is taken back counts as a delete too. */
	if (level != NULL && level->nest_level == GetCurrentTransactionNestLevel())
	{
		counts.inserted = level->tuples_inserted;
		counts.changed = level->tuples_updated + level->tuples_deleted;
	}
	return counts;
}

/*
 * Was the last row stored as numbered, with no other change since?  The table may
 * have been closed by now, but the transaction must be the same.
 */
bool
stored_rows_include_last(const StoredRows *rows)
{
	RowCounts now = read_counts(rows->status);

	return rows->fires_last && rows->last_row == rows_seen &&
		   now.subtransaction == rows->before.subtransaction &&
		   now.inserted == rows->before.inserted + 1 &&
		   now.changed == rows->before.changed;
}

/* Call for each row.  Answers the same question of the one before it. */
bool
stored_rows_follow_last(StoredRows *rows)
{
	bool follows;

	rows->status =
		pgstat_should_count_relation(rows->table) ? rows->table->pgstat_info : NULL;
	follows = stored_rows_include_last(rows);
	rows->before = read_counts(rows->status);
	rows->last_row = ++rows_seen;
	return follows;
}
