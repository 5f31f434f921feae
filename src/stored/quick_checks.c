/*
 * quick_checks.c
 *		Spares a statement the compiling of key checks.
 *
 * The executor reads and compiles a table's CHECK constraints for each statement,
 * which would add half to the work of a single-row insert.  But it does so only if
 * it finds none compiled.  So we put there, for each key check, an expression state
 * whose evaluator notes the key directly, and for each other constraint one that
 * compiles the real thing when it is first called.
 *
 * No hook reaches COPY, a partition that a row is routed to, or the statement that
 * loads the library.  Those compile the check, and its first call swaps the evaluator.
 *
 * This is only a short cut.  Logical replication runs the constraint as written.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "executor/executor.h"
#include "rewrite/rewriteHandler.h"
#include "utils/rel.h"

#include "columns/rows.h"
#include "executors.h"
#include "stored/quick_checks.h"

typedef struct QuickCheck
{
	ExprState state;
	NoteSite site;
} QuickCheck;

typedef struct LateCheck
{
	ExprState state;
	ResultRelInfo *target;
	int number;
} LateCheck;

static Datum
evaluate_key_check(ExprState *state, ExprContext *context, bool *isnull)
{
	NoteSite *site = state->evalfunc_private;
	NullableDatum key = row_column(context->ecxt_scantuple, site->column.number);

	*isnull = false;
	if (likely(!key.isnull))
		note_value(site, site->column.table, key.value);
	return BoolGetDatum(true);
}

static Datum
compile_and_evaluate(ExprState *state, ExprContext *context, bool *isnull)
{
	const LateCheck *late = (LateCheck *) state;
	Relation table = late->target->ri_RelationDesc;
	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_query_memory);
	Node *expression =
		stringToNode(RelationGetDescr(table)->constr->check[late->number].ccbin);

	state = ExecPrepareExpr((Expr *) expand_virtual_columns(expression, table),
							context->ecxt_estate);
	late->target->ri_CheckConstraintExprs[late->number] = state;
	MemoryContextSwitchTo(caller);
	return ExecEvalExpr(state, context, isnull);
}

static const KeyColumn *
column_checked_by(const List *columns, const char *constraint)
{
	ListCell *cell;

	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);

		if (strcmp(column->constraint_name, constraint) == 0 &&
			type_holds_keys(column->type))
			return column;
	}
	return NULL;
}

/* Then the key has been noted before, and the statement need not even lock its
 * keyspace. */
static bool
leaves_key_alone(const QueryDesc *query, ResultRelInfo *target, AttrNumber column)
{
	const TriggerDesc *triggers = target->ri_TrigDesc;

	return query->operation == CMD_UPDATE && !query->plannedstmt->hasModifyingCTE &&
		   (triggers == NULL || !triggers->trig_update_before_row) &&
		   !RelationGetDescr(target->ri_RelationDesc)->constr->has_generated_stored &&
		   !target->ri_RelationDesc->rd_rel->relispartition &&
		   !bms_is_member(column - FirstLowInvalidHeapAttributeNumber,
						  ExecGetUpdatedCols(target, query->estate));
}

/* The executor takes NULL for true. */
static ExprState *
state_for(const QueryDesc *query, ResultRelInfo *target, int number,
		  const List *columns)
{
	const ConstrCheck *check =
		&RelationGetDescr(target->ri_RelationDesc)->constr->check[number];
	const KeyColumn *column = column_checked_by(columns, check->ccname);
	QuickCheck *quick;

	if (!check_is_enforced(check))
		return NULL;
	if (column == NULL)
	{
		LateCheck *late = palloc(sizeof(LateCheck));

		*late = (LateCheck){
			{.type = T_ExprState, .evalfunc = compile_and_evaluate}, target, number};
		return &late->state;
	}
	if (leaves_key_alone(query, target, column->number))
		return NULL;

	quick = palloc(sizeof(QuickCheck));
	*quick = (QuickCheck){{.type = T_ExprState,
						   .evalfunc = evaluate_key_check,
						   .evalfunc_private = &quick->site},
						  {.column = *column, .statement = CurrentMemoryContext}};
	return &quick->state;
}

/* Going by the name saves every other table a look-up. */
static bool
may_have_key_check(const TupleConstr *constraints)
{
	for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
		if (strstr(constraints->check[i].ccname, "_skgen") != NULL)
			return true;
	return false;
}

static void
install_for(const QueryDesc *query, ResultRelInfo *target)
{
	MemoryContext caller = MemoryContextSwitchTo(query->estate->es_query_cxt);
	List *columns = key_columns_of_table(RelationGetRelid(target->ri_RelationDesc));
	int count = RelationGetDescr(target->ri_RelationDesc)->constr->num_check;
	ExprState **states = palloc(count * sizeof(ExprState *));

	for (int i = 0; i < count; i++)
		states[i] = state_for(query, target, i, columns);
	target->ri_CheckConstraintExprs = states;
	MemoryContextSwitchTo(caller);
}

/* Call once the executor has started the statement. */
void
quick_checks_install(const QueryDesc *query)
{
	ListCell *cell;

	if (query->operation == CMD_DELETE)
		return;
	foreach (cell, query->estate->es_opened_result_relations)
	{
		ResultRelInfo *target = lfirst(cell);
		Relation table = target->ri_RelationDesc;

		if (table->rd_rel->relkind == RELKIND_RELATION &&
			target->ri_CheckConstraintExprs == NULL &&
			may_have_key_check(RelationGetDescr(table)->constr))
			install_for(query, target);
	}
}

static bool
is_state_of(const ExprState *state, const Node *call)
{
	const BooleanTest *test = state != NULL ? (BooleanTest *) state->expr : NULL;

	return test != NULL && IsA(test, BooleanTest) &&
		   test->booltesttype == IS_NOT_FALSE && (Node *) test->arg == call;
}

/* Call from a key check's function, as the executor runs it for a table's first row. */
void
quick_checks_take_over(NoteSite *site, const Node *call, Oid table)
{
	EState *estate;
	ResultRelInfo *target = executor_new_target(table, &estate);

	if (target == NULL || target->ri_CheckConstraintExprs == NULL)
		return;
	for (int i = 0; i < RelationGetDescr(target->ri_RelationDesc)->constr->num_check;
		 i++)
	{
		ExprState *state = target->ri_CheckConstraintExprs[i];

		if (is_state_of(state, call))
		{
			site->column.table = table;
			state->evalfunc = evaluate_key_check;
			state->evalfunc_private = site;
		}
	}
}
