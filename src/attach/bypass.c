/*
 * bypass.c
 *		Filling a statement's later rows without firing the trigger.
 *
 * A trigger is given a finished tuple, which must then be made again with its key.
 * Just before that the row is still an array of values, where the key takes one
 * store.  So when the trigger first fires, it leaves an expression state at that
 * point in its executor, whose evaluator fills the row and has the trigger skipped:
 *
 *		- the trigger's WHEN clause, in COPY and in most partitions, where the row gets
 *		  that far as values;
 *		- otherwise an INSERT's projection from the plan's row to the table's.
 *
 * This is only a short cut.  The trigger goes on firing wherever neither will do, as
 * after another trigger.
 *
 * Skipping it also skips what the executor does around it.  That is a test of the
 * partition's bounds, which is made again later for any but a foreign table; and a
 * flush of batched rows to foreign tables, which no strategy reads.
 */
#include "postgres.h"

#include "commands/copy.h"
#include "executor/executor.h"
#include "utils/rel.h"

#include "attach/bypass.h"
#include "columns/trigger_order.h"
#include "executors.h"

typedef struct Bypass
{
	ProjectionInfo projection; /* a WHEN clause uses only its pi_state */
	FillValues fill;
	void *arg;
	bool fires_first;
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

/*
 * Once an earlier trigger has fired, the executor holds a tuple that a change of the
 * values would miss.  A virtual slot does not show that.
 */
static Datum
fill_or_fire(ExprState *state, ExprContext *context, bool *isnull)
{
	const Bypass *bypass = state->evalfunc_private;
	TupleTableSlot *row = context->ecxt_outertuple;
	bool is_only_values = TTS_IS_BUFFERTUPLE(row)
							  ? ((HeapTupleTableSlot *) row)->tuple == NULL
							  : TTS_IS_VIRTUAL(row) && bypass->fires_first;

	if (likely(is_only_values))
		bypass->fill(bypass->arg, row);
	*isnull = false;
	return BoolGetDatum(!is_only_values);
}

/* Has an INSERT copied the row straight from its plan? */
static bool
came_from_plan(const ResultRelInfo *target, const TupleTableSlot *row)
{
	return target->ri_projectNewInfoValid && target->ri_projectNew == NULL &&
		   target->ri_newTupleSlot == row && target->ri_oldTupleSlot == NULL;
}

/* An executor with no range table is an extension's own, such as skgen_map()'s. */
static bool
may_come_as_values(const EState *estate, const TupleTableSlot *row)
{
	if (estate->es_plannedstmt != NULL)
		return TTS_IS_VIRTUAL(row);
	return estate->es_range_table != NIL && error_context_stack != NULL &&
		   error_context_stack->callback == CopyFromErrorCallback;
}

/* How many of the first triggers are BEFORE INSERT ones for each row. */
static int
count_before_insert(const TriggerDesc *all, int first)
{
	int count = 0;

	for (int i = 0; i < first; i++)
		count += is_before_row_insert(&all->triggers[i]);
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

	if (place < 0 || data->tg_relation->rd_rel->relkind != RELKIND_RELATION)
		return;

	/* EXPLAIN ANALYZE counts and times the trigger's calls. */
	if (target->ri_TrigInstrument != NULL)
		return;

	if (came_from_plan(target, data->tg_trigslot) &&
		count_before_insert(target->ri_TrigDesc, target->ri_TrigDesc->numtriggers) == 1)
	{
		Bypass *bypass = make_bypass(estate, project_and_fill, fill, arg);

		bypass->triggers = target->ri_TrigDesc;
		bypass->replication_role = SessionReplicationRole;
		bypass->projection.type = T_ProjectionInfo;
		bypass->projection.pi_exprContext = GetPerTupleExprContext(estate);
		bypass->projection.pi_state.resultslot = target->ri_newTupleSlot;
		target->ri_projectNew = &bypass->projection;
	}
	else if (may_come_as_values(estate, data->tg_trigslot))
	{
		Bypass *bypass = make_bypass(estate, fill_or_fire, fill, arg);

		bypass->fires_first = count_before_insert(target->ri_TrigDesc, place) == 0;
		bypass->projection.pi_state.flags = EEO_FLAG_IS_QUAL;
		target->ri_TrigWhenExprs[place] = &bypass->projection.pi_state;

		/* There must be a text, but that of a compiled clause is not read. */
		data->tg_trigger->tgqual = MemoryContextStrdup(estate->es_query_cxt, "<>");
	}
}
