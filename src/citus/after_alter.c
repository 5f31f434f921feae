/*
 * after_alter.c
 *		Reads a Citus table once its ALTER TABLE has ended.
 *
 * During an ALTER TABLE, event triggers included, Citus takes any query on its
 * tables for the check of a new constraint, and returns no rows.  So such work
 * waits for the transaction's next statement, or for its commit.  A hook around
 * the ALTER TABLE would miss the one that loads this library.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/memutils.h"

#include "citus/after_alter.h"
#include "citus/citus.h"
#include "citus/helpers.h"

typedef struct Deferred
{
	KeyColumn column;
	ColumnWork work;
	Oid user;
	SubTransactionId subtransaction;
} Deferred;

static List *waiting; /* oldest first; lasts until the transaction ends */
static bool is_running;

static ExecutorStart_hook_type next_start_hook;
static ProcessUtility_hook_type next_utility_hook;

static bool
is_being_altered(Oid table, Oid user)
{
	return !helper_test(user, "citus_runs_queries(%u::oid::regclass)", table);
}

/* False if the work can be done at once.  The current user can read the table. */
bool
after_alter_defer(const KeyColumn *column, ColumnWork work)
{
	MemoryContext caller;
	Deferred *deferred;

	if (is_running || !citus_has_table(column->table) ||
		!is_being_altered(column->table, GetUserId()))
		return false;

	caller = MemoryContextSwitchTo(TopTransactionContext);
	deferred = palloc(sizeof(Deferred));
	*deferred = (Deferred){*column, work, GetUserId(), GetCurrentSubTransactionId()};
	waiting = lappend(waiting, deferred);
	MemoryContextSwitchTo(caller);
	return true;
}

/* False if it is still too early. */
static bool
run_one(const Deferred *deferred)
{
	Oid user;
	int security_context;

	if (!citus_has_table(deferred->column.table))
		return true;
	if (is_being_altered(deferred->column.table, deferred->user))
		return false;

	GetUserIdAndSecContext(&user, &security_context);
	SetUserIdAndSecContext(deferred->user,
						   security_context | SECURITY_LOCAL_USERID_CHANGE);
	deferred->work(&deferred->column);
	SetUserIdAndSecContext(user, security_context);
	return true;
}

static void
run_waiting(void)
{
	if (likely(waiting == NIL) || is_running)
		return;

	is_running = true;
	PG_TRY();
	{
		while (waiting != NIL && run_one(linitial(waiting)))
			waiting = list_delete_first(waiting);
	}
	PG_FINALLY();
	{
		is_running = false;
	}
	PG_END_TRY();
}

static void
on_executor_start(QueryDesc *query, int flags)
{
	run_waiting();
	(next_start_hook != NULL ? next_start_hook : standard_ExecutorStart)(query, flags);
}

/* COPY draws keys without starting the executor. */
static void
on_utility(PlannedStmt *statement, const char *text, bool is_read_only,
		   ProcessUtilityContext context, ParamListInfo parameters,
		   QueryEnvironment *environment, DestReceiver *receiver,
		   QueryCompletion *completion)
{
	if (IsA(statement->utilityStmt, CopyStmt))
		run_waiting();
	(next_utility_hook != NULL ? next_utility_hook : standard_ProcessUtility)(
		statement, text, is_read_only, context, parameters, environment, receiver,
		completion);
}

static void
on_transaction_event(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		run_waiting();
	else
		waiting = NIL;
}

static void
on_subtransaction_event(SubXactEvent event, SubTransactionId subtransaction,
						SubTransactionId parent, void *arg)
{
	while (event == SUBXACT_EVENT_ABORT_SUB && waiting != NIL &&
		   ((Deferred *) llast(waiting))->subtransaction >= subtransaction)
		waiting = list_delete_last(waiting);
}

void
after_alter_init(void)
{
	next_start_hook = ExecutorStart_hook;
	ExecutorStart_hook = on_executor_start;
	next_utility_hook = ProcessUtility_hook;
	ProcessUtility_hook = on_utility;
	RegisterXactCallback(on_transaction_event, NULL);
	RegisterSubXactCallback(on_subtransaction_event, NULL);
}
