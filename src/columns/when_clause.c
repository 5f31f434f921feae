/*
 * when_clause.c
 *		Spares the executor an attachment's WHEN clause, which is always true.
 *
 * The executor reads and compiles the clause for each statement, which is over
 * half the work of a single-row insert, and then tests it for each row.  But it
 * works from its own copy of the table's triggers, so we take the clause out of
 * that copy.  The relcache keeps it, and we read the attachment from there.
 *
 * For the table that a statement names, we do so as the statement starts.  COPY,
 * and a partition that a row is routed to, pay for the clause on the first row.
 */
#include "postgres.h"

#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "columns/when_clause.h"

/* Our trigger functions, learned as they fire, so that the hook needs no look-up. */
static List *functions;

/* The trigger being fired, with its clause. */
const Trigger *
when_clause_restored(const TriggerData *data)
{
	TriggerDesc *all = data->tg_relation->trigdesc;

	if (data->tg_trigger->tgqual == NULL && all != NULL)
		for (int i = 0; i < all->numtriggers; i++)
			if (all->triggers[i].tgoid == data->tg_trigger->tgoid)
				return &all->triggers[i];
	return data->tg_trigger;
}

/* The caller has seen that the trigger being fired is an attachment. */
void
when_clause_skip(const TriggerData *data)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	functions = list_append_unique_oid(functions, data->tg_trigger->tgfoid);
	MemoryContextSwitchTo(caller);
	data->tg_trigger->tgqual = NULL;
}

/* A dropped function's OID could come back as another's. */
static void
forget_functions(Datum argument, int cache, uint32 hash)
{
	list_free(functions);
	functions = NIL;
}

/* Call once the executor has started the statement. */
void
when_clause_skip_all(const QueryDesc *query)
{
	ListCell *cell;

	if (functions == NIL)
		return;
	foreach (cell, query->estate->es_opened_result_relations)
	{
		TriggerDesc *all = lfirst_node(ResultRelInfo, cell)->ri_TrigDesc;

		for (int i = 0; all != NULL && i < all->numtriggers; i++)
			if (list_member_oid(functions, all->triggers[i].tgfoid))
				all->triggers[i].tgqual = NULL;
	}
}

void
when_clause_init(void)
{
	CacheRegisterSyscacheCallback(PROCOID, forget_functions, (Datum) 0);
}
