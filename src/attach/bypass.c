/*
 * bypass.c
 *		Filling a statement's later rows without firing the trigger.
 *
 * A trigger is given a finished tuple, which must then be made again with its key.
 * Just before that the row is still an array of values, where the key takes one
 * store.  So when the trigger first fires, it leaves an expression state at that
 * point in its executor, whose evaluator fills the row and has the trigger skipped:
 *
 *		INSERT		the projection from the plan's row to the table's
 *		COPY		the trigger's WHEN clause
 *
 * This is only a short cut.  The trigger goes on firing for MERGE, for the rows that
 * an INSERT routes to partitions, and wherever another trigger needs the tuple.
 */
#include "postgres.h"

#include "catalog/pg_trigger.h"
#include "commands/copy.h"
#include "executor/executor.h"
#include "utils/rel.h"

#include "attach/bypass.h"
#include "executors.h"

typedef struct Bypass
{
	ProjectionInfo projection; /* a WHEN clause uses only its pi_state */
	FillValues fill;
	void *arg;
	TriggerDesc *triggers; /* the executor's own copy */
	int replication_role;  /* under which the trigger is known to fire */
} Bypass;

static Datum
project_and_fill(ExprState *state, ExprContext *context, bool *isnull)
{
	const Bypass *bypass = state->evalfunc_private;
	TupleTableSlot *planned = context->ecxt_outertuple;
	TupleTableSlot *row = state->resultslot;
	int columns = row->tts_tupleDescriptor->natts;
	bool fires = SessionReplicationRole == bypass->replication_role;

	slot_getsomeattrs(planned, columns);
	for (int i = 0; i < columns; i++)
	{
		row->tts_values[i] = planned->tts_values[i];
		row->tts_isnull[i] = planned->tts_isnull[i];
	}
	ExecStoreVirtualTuple(row);

	/* If the query has changed that setting, the executor decides again. */
	bypass->triggers->trig_insert_before_row = !fires;
	if (likely(fires))
		bypass->fill(bypass->arg, row);
	return (Datum) 0;
}

/* An earlier trigger may hold a tuple, which a change of the values would miss. */
static Datum
fill_or_fire(ExprState *state, ExprContext *context, bool *isnull)
{
	const Bypass *bypass = state->evalfunc_private;
	TupleTableSlot *row = context->ecxt_outertuple;

	*isnull = false;
	if (!TTS_IS_BUFFERTUPLE(row) || ((HeapTupleTableSlot *) row)->tuple != NULL)
		return BoolGetDatum(true);
	bypass->fill(bypass->arg, row);
	return BoolGetDatum(false);
}

/* Has an INSERT copied the row straight from its plan? */
static bool
came_from_plan(const ResultRelInfo *target, const TupleTableSlot *row)
{
	return target->ri_projectNewInfoValid && target->ri_projectNew == NULL &&
		   target->ri_newTupleSlot == row && target->ri_oldTupleSlot == NULL;
}

/* A function that COPY calls may insert through an executor with no range table. */
static bool
belongs_to_copy(const EState *estate)
{
	return estate->es_plannedstmt == NULL && estate->es_range_table != NIL &&
		   error_context_stack != NULL &&
		   error_context_stack->callback == CopyFromErrorCallback;
}

static int
count_before_insert(const TriggerDesc *all)
{
	int count = 0;

	for (int i = 0; i < all->numtriggers; i++)
		count += TRIGGER_TYPE_MATCHES(all->triggers[i].tgtype, TRIGGER_TYPE_ROW,
									  TRIGGER_TYPE_BEFORE, TRIGGER_TYPE_INSERT);
	return count;
}

/* Its place among the target's triggers, or -1. */
static int
place_of(const Trigger *trigger, const TriggerDesc *all)
{
	for (int i = 0; all != NULL && i < all->numtriggers; i++)
		if (&all->triggers[i] == trigger)
			return i;
	return -1;
}

static Bypass *
make_bypass(EState *estate, ExprStateEvalFunc evaluate, FillValues fill, void *arg)
{
	Bypass *bypass = MemoryContextAllocZero(estate->es_query_cxt, sizeof(Bypass));
	ExprState *state = &bypass->projection.pi_state;

	state->type = T_ExprState;
	state->evalfunc = evaluate;
	state->evalfunc_private = bypass;
	bypass->fill = fill;
	bypass->arg = arg;
	return bypass;
}

/* Call as the trigger fires for its first row.  "arg" must last for the statement. */
void
bypass_trigger(const TriggerData *data, FillValues fill, void *arg)
{
	EState *estate;
	ResultRelInfo *target =
		executor_new_target(RelationGetRelid(data->tg_relation), &estate);
	int place = target != NULL ? place_of(data->tg_trigger, target->ri_TrigDesc) : -1;

	/* EXPLAIN ANALYZE counts and times the trigger's calls. */
	if (place < 0 || target->ri_TrigInstrument != NULL)
		return;

	if (came_from_plan(target, data->tg_trigslot) &&
		count_before_insert(target->ri_TrigDesc) == 1)
	{
		Bypass *bypass = make_bypass(estate, project_and_fill, fill, arg);

		bypass->triggers = target->ri_TrigDesc;
		bypass->replication_role = SessionReplicationRole;
		bypass->projection.type = T_ProjectionInfo;
		bypass->projection.pi_exprContext = GetPerTupleExprContext(estate);
		bypass->projection.pi_state.resultslot = target->ri_newTupleSlot;
		target->ri_projectNew = &bypass->projection;
	}
	else if (belongs_to_copy(estate))
	{
		ExprState *clause =
			&make_bypass(estate, fill_or_fire, fill, arg)->projection.pi_state;

		clause->flags = EEO_FLAG_IS_QUAL;
		target->ri_TrigWhenExprs[place] = clause;

		/* There must be a text, but that of a compiled clause is not read. */
		data->tg_trigger->tgqual = MemoryContextStrdup(estate->es_query_cxt, "<>");
	}
}
