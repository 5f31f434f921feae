/*
 * inserts.c
 *		Follows the statements that insert rows, and sets lastval() after them.
 *
 * The first statement to draw may load the library only while it runs.  So
 * nothing here may depend on having seen a statement start.
 */
#include "postgres.h"

#include "lib/ilist.h"
#include "parser/parsetree.h"

#include "adopt/inserts.h"
#include "adopt/lastval.h"
#include "draw/draw.h"

/* It lives in the statement's own memory. */
typedef struct RunningInsert
{
	dlist_node place;
	MemoryContextCallback ending;
	const QueryDesc *query;
	DrawnKey outer_key; /* drawn before this statement started */
} RunningInsert;

/* The innermost comes first. */
static dlist_head running = DLIST_STATIC_INIT(running);
static uint64 finished_inserts;

static bool
may_insert(const QueryDesc *query)
{
	return query->operation == CMD_INSERT || query->operation == CMD_MERGE ||
		   query->plannedstmt->hasModifyingCTE;
}

static void
forget_insert(void *insert)
{
	dlist_delete(&((RunningInsert *) insert)->place);
}

/* Have the executor start a statement. */
void
inserts_start(QueryDesc *query, int flags, ExecutorStart_hook_type start)
{
	RunningInsert *insert;
	DrawnKey outer_key = draw_last;

	if (!may_insert(query))
	{
		start(query, flags);
		return;
	}

	draw_last.keyspace = NULL;
	start(query, flags);
	insert = MemoryContextAlloc(query->estate->es_query_cxt, sizeof(RunningInsert));
	*insert = (RunningInsert){.ending = {.func = forget_insert, .arg = insert},
							  .query = query,
							  .outer_key = outer_key};
	dlist_push_head(&running, &insert->place);
	MemoryContextRegisterResetCallback(query->estate->es_query_cxt, &insert->ending);
}

static DrawnKey
outer_key_of(const QueryDesc *query)
{
	dlist_iter place;

	dlist_foreach(place, &running)
	{
		const RunningInsert *insert = dlist_container(RunningInsert, place, place.cur);

		if (insert->query == query)
			return insert->outer_key;
	}
	return (DrawnKey){0};
}

/* AFTER triggers may read lastval(), and may change it with inserts of their own. */
void
inserts_finish(QueryDesc *query, ExecutorFinish_hook_type run_after_triggers)
{
	DrawnKey own_key = draw_last;
	uint64 finished_before = finished_inserts;

	if (!may_insert(query))
	{
		run_after_triggers(query);
		return;
	}

	if (own_key.keyspace != NULL)
		lastval_set(own_key.key);
	draw_last.keyspace = NULL;
	run_after_triggers(query);

	/* That also ran the WITH queries that nothing had read. */
	if (own_key.keyspace == NULL && draw_last.keyspace != NULL &&
		query->plannedstmt->hasModifyingCTE)
		lastval_set(draw_last.key);
	else if (own_key.keyspace != NULL && finished_inserts != finished_before)
		lastval_set(own_key.key);

	draw_last = outer_key_of(query);
	finished_inserts++;
}

/*
 * The tables that the innermost inserting statement writes to.  The executor has
 * checked its right to, by whichever views and rules it got there.
 */
List *
inserts_target_tables(void)
{
	const PlannedStmt *statement;
	List *tables = NIL;
	ListCell *cell;

	if (dlist_is_empty(&running))
		return NIL;
	statement = dlist_head_element(RunningInsert, place, &running)->query->plannedstmt;
	foreach (cell, statement->resultRelations)
		tables =
			lappend_oid(tables, rt_fetch(lfirst_int(cell), statement->rtable)->relid);
	return tables;
}
