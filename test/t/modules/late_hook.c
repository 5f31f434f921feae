/*
 * late_hook.c
 *		For tests: runs a statement as late in a transaction as code can.
 *
 * Transaction callbacks run newest first.  Loaded before skgen, this module
 * therefore gets its turn after skgen has written the transaction's offsets.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "fmgr.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static char *statement;

static void
run_statement(XactEvent event, void *arg)
{
	if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE)
		return;
	if (statement[0] == '\0')
		return;

	SPI_connect();
	PushActiveSnapshot(GetTransactionSnapshot());
	SPI_execute(statement, false, 0);
	PopActiveSnapshot();
	SPI_finish();
}

void
_PG_init(void)
{
	DefineCustomStringVariable("late_hook.statement",
							   "Statement to run just before each commit.", NULL,
							   &statement, "", PGC_SUSET, 0, NULL, NULL, NULL);
	RegisterXactCallback(run_statement, NULL);
}
