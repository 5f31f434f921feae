/*
 * executors.c
 *		Finding a running executor, where no hook has been told of it.
 *
 * No hook hears of COPY, of a partition that a row is routed to, or of the
 * statement that loads the library.  PostgreSQL keeps no list of executors either.
 * But each has a memory context in which its EState is the first allocation.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/rel.h"

#include "executors.h"

/* What every executor's context has in common. */
static struct
{
	NodeTag type;
	const char *name;
	ptrdiff_t offset; /* of the EState */
} model;

static pg_noinline void
examine_model(void)
{
	EState *estate = CreateExecutorState();

	model.type = nodeTag(estate->es_query_cxt);
	model.name = estate->es_query_cxt->name;
	model.offset = (char *) estate - (char *) estate->es_query_cxt;
	FreeExecutorState(estate);
}

/* The executor whose per-query context this is, or NULL. */
EState *
executor_owning(MemoryContext context)
{
	EState *estate;

	if (unlikely(model.name == NULL))
		examine_model();
	if (context == NULL || context->name != model.name ||
		nodeTag(context) != model.type)
		return NULL;

	estate = (EState *) ((char *) context + model.offset);
	return IsA(estate, EState) && estate->es_query_cxt == context ? estate : NULL;
}

static ResultRelInfo *
last_if_for(List *targets, Oid table)
{
	ResultRelInfo *target = targets != NIL ? llast(targets) : NULL;

	return target != NULL && RelationGetRelid(target->ri_RelationDesc) == table ? target
																				: NULL;
}

/*
 * For a trigger or a constraint that is at a table's first row: how its executor
 * writes to that table, or NULL.  Only the table opened last is considered, since
 * there may be thousands.  The caller must check that the answer is its own.
 */
ResultRelInfo *
executor_new_target(Oid table, EState **executor)
{
	/* Both run in per-tuple memory. */
	EState *estate = *executor = executor_owning(CurrentMemoryContext->parent);
	ResultRelInfo *routed;

	if (estate == NULL)
		return NULL;
	routed = last_if_for(estate->es_tuple_routing_result_relations, table);
	return routed != NULL ? routed
						  : last_if_for(estate->es_opened_result_relations, table);
}
