/*
 * executor_hooks.c
 *		Tells the features of each statement's start and end.
 *
 * Every query of a connection that has drawn comes through here.  One that writes
 * no table must cost next to nothing.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "jit/jit.h"

#include "adopt/inserts.h"
#include "api/executor_hooks.h"
#include "attach/ordered_batch.h"
#include "columns/when_clause.h"
#include "horizon/consume_plans.h"
#include "stored/far_keys.h"
#include "stored/quick_checks.h"

static ExecutorStart_hook_type next_start;
static ExecutorFinish_hook_type next_finish;
static ExecutorEnd_hook_type next_end;

static inline bool
writes_table(const QueryDesc *query)
{
	return query->operation != CMD_SELECT || query->plannedstmt->hasModifyingCTE;
}

static pg_attribute_hot void
start_statement(QueryDesc *query, int flags)
{
	far_keys_settle_ended();
	if (unlikely(query->plannedstmt->jitFlags != PGJIT_NONE))
		consume_plans_forgo_jit(query->plannedstmt);

	if (!writes_table(query))
	{
		next_start(query, flags);
		return;
	}
	inserts_start(query, flags, next_start);
	quick_checks_install(query);
	when_clause_skip_all(query);
}

static pg_attribute_hot void
finish_statement(QueryDesc *query)
{
	if (!writes_table(query))
	{
		next_finish(query);
		return;
	}
	ordered_batch_finish(query);
	inserts_finish(query, next_finish);
}

static pg_attribute_hot void
end_statement(QueryDesc *query)
{
	next_end(query);
	far_keys_settle_ended();
}

void
executor_hooks_init(void)
{
	next_start = ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	next_finish = ExecutorFinish_hook ? ExecutorFinish_hook : standard_ExecutorFinish;
	next_end = ExecutorEnd_hook ? ExecutorEnd_hook : standard_ExecutorEnd;
	ExecutorStart_hook = start_statement;
	ExecutorFinish_hook = finish_statement;
	ExecutorEnd_hook = end_statement;
}
