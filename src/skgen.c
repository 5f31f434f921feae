/*
 * skgen.c
 *		Starts the library up, in whichever backend first needs it.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"

#include "adopt/column_ddl.h"
#include "adopt/lastval.h"
#include "api/executor_hooks.h"
#include "api/planner.h"
#include "catalog/first_use.h"
#include "catalog/rights.h"
#include "citus/citus.h"
#include "columns/when_clause.h"
#include "draw/commit.h"
#include "draw/local_partitions.h"
#include "horizon/horizon.h"
#include "series/series.h"
#include "stored/stored.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	keyspace_init();
	rights_init();
	first_use_init();
	counters_init();
	claims_init();
	commit_init();
	local_partitions_init();
	horizon_init();
	planner_init();
	when_clause_init();
	series_init();
	citus_init();
	stored_init();
	lastval_init();
	column_ddl_init();
	executor_hooks_init();
	MarkGUCPrefixReserved("skgen");
}
