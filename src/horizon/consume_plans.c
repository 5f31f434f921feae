/*
 * consume_plans.c
 *		Keeps JIT compilation off the statements that call skgen_consume().
 *
 * The planner takes "id BETWEEN first_key AND last_key" to match a ninth of the
 * table for each range, and nothing can tell it better.  It still picks the
 * index.  But on a large table the cost is over jit_above_cost, and a poll that
 * finds no rows would spend hundreds of times longer compiling than running.
 */
#include "postgres.h"

#include "fmgr.h"
#include "jit/jit.h"
#include "nodes/supportnodes.h"
#include "utils/syscache.h"

#include "horizon/consume_plans.h"

PG_FUNCTION_INFO_V1(skgen_consume_support);

/* How a plan lists the function among its dependencies, once one has been made. */
static uint32 consume_hash;

/* Being called also loads the library before the connection's first such plan runs. */
Datum
skgen_consume_support(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestRows))
		consume_hash = GetSysCacheHashValue1(
			PROCOID, ObjectIdGetDatum(((SupportRequestRows *) request)->funcid));
	PG_RETURN_POINTER(NULL);
}

static bool
calls_consume(const PlannedStmt *plan)
{
	ListCell *cell;

	foreach (cell, plan->invalItems)
	{
		const PlanInvalItem *item = lfirst(cell);

		if (item->cacheId == PROCOID && item->hashValue == consume_hash)
			return true;
	}
	return false;
}

/* Call before the executor starts it. */
void
consume_plans_forgo_jit(PlannedStmt *plan)
{
	if (calls_consume(plan))
		plan->jitFlags = PGJIT_NONE;
}
