/*
 * stored_rows.h
 *		Was the row that a BEFORE trigger last returned stored as it was?
 */
#ifndef SKGEN_STORED_ROWS_H
#define SKGEN_STORED_ROWS_H

#include "commands/trigger.h"
#include "pgstat.h"

typedef struct StoredRows
{
	Relation table;
	bool fires_last; /* no later trigger can change a row's parent or number */

	uint64 last_row; /* rows_seen, as of this statement's previous row */
	const PgStat_TableXactStatus *subtransaction;
	PgStat_Counter inserted;
	PgStat_Counter changed;
} StoredRows;

extern void stored_rows_init(StoredRows *rows, const TriggerData *data);
extern bool stored_rows_follow_last(StoredRows *rows);

#endif /* SKGEN_STORED_ROWS_H */
