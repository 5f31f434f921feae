/*
 * stored_rows.h
 *		Was the row that a BEFORE trigger last returned stored as it was?
 */
#ifndef SKGEN_STORED_ROWS_H
#define SKGEN_STORED_ROWS_H

#include "commands/trigger.h"
#include "pgstat.h"

typedef struct RowCounts
{
	SubTransactionId subtransaction;
	PgStat_Counter inserted;
	PgStat_Counter changed;
} RowCounts;

typedef struct StoredRows
{
	Relation table;
	bool fires_last; /* no later trigger can change a row's parent or number */

	/* As of this statement's last row. */
	uint64 last_row;
	const PgStat_TableStatus *status;
	RowCounts before;
} StoredRows;

extern void stored_rows_init(StoredRows *rows, const TriggerData *data);
extern bool stored_rows_follow_last(StoredRows *rows);
extern bool stored_rows_include_last(const StoredRows *rows);

#endif /* SKGEN_STORED_ROWS_H */
