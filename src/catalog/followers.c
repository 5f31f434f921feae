/*
 * followers.c
 *		Fires others' triggers for skgen's own writes to its tables.
 *
 * A tool such as pg_repack copies a table, and catches up through a trigger.  An
 * offset that it missed would be lost when the copy takes the table's place.
 *
 * Many writes come as a transaction commits, too late to defer anything.  So only
 * immediate AFTER ROW triggers can be fired, and an event trigger refuses the rest.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "utils/snapmgr.h"

#include "catalog/followers.h"

static bool
is_follower(const Trigger *trigger)
{
	return !trigger_is_ours(trigger) && !trigger->tgisinternal;
}

static bool
has_followers(Relation table)
{
	for (int i = 0; table->trigdesc != NULL && i < table->trigdesc->numtriggers; i++)
		if (is_follower(&table->trigdesc->triggers[i]))
			return true;
	return false;
}

/* The table as a statement's target, with all other triggers turned off. */
static ResultRelInfo *
make_target(EState *estate, Relation table)
{
	ResultRelInfo *target = makeNode(ResultRelInfo);

	/* This makes a copy of the triggers. */
	InitResultRelInfo(target, table, 0, NULL, 0);
	for (int i = 0; i < target->ri_TrigDesc->numtriggers; i++)
		if (!is_follower(&target->ri_TrigDesc->triggers[i]))
			target->ri_TrigDesc->triggers[i].tgenabled = TRIGGER_DISABLED;

	estate->es_opened_result_relations = list_make1(target);
	return target;
}

static void
fire(EState *estate, Relation table, ItemPointer old_row, HeapTuple new_row)
{
	ResultRelInfo *target = make_target(estate, table);
	TupleTableSlot *slot =
		ExecInitExtraTupleSlot(estate, RelationGetDescr(table), &TTSOpsHeapTuple);

	if (new_row != NULL)
		ExecStoreHeapTuple(new_row, slot, false);

	AfterTriggerBeginQuery();
	if (old_row == NULL)
		ExecARInsertTriggers(estate, target, slot, NIL, NULL);
	else if (new_row == NULL)
		ExecARDeleteTriggers(estate, target, old_row, NULL, NULL, false);
	else
		ExecARUpdateTriggers(estate, target, NULL, NULL, old_row, NULL, slot, NIL, NULL,
							 false);
	AfterTriggerEndQuery(estate);
}

/* Call after an insert, which has no old row, an update, or a delete. */
void
followers_notify(Relation table, ItemPointer old_row, HeapTuple new_row)
{
	bool was_read_only = XactReadOnly;
	MemoryContext caller;
	EState *estate;

	if (likely(!has_followers(table)))
		return;

	/* A transaction may turn read-only after its draws.  An abort restores the flag. */
	XactReadOnly = false;
	PushActiveSnapshot(GetTransactionSnapshot());
	estate = CreateExecutorState();
	caller = MemoryContextSwitchTo(estate->es_query_cxt);

	fire(estate, table, old_row, new_row);

	MemoryContextSwitchTo(caller);
	ExecResetTupleTable(estate->es_tupleTable, false);
	FreeExecutorState(estate);
	PopActiveSnapshot();
	XactReadOnly = was_read_only;
}
