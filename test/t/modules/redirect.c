/*
 * redirect.c
 *		For tests: keeps a table's rows elsewhere, as Citus does.
 *
 * A statement that names public.shell is planned as if it named public.store.
 */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/planner.h"
#include "tcop/tcopprot.h"
#include "utils/inval.h"

PG_MODULE_MAGIC;

#define SHELL "public.shell"

PGDLLEXPORT void _PG_init(void);

static PlannedStmt *
plan_redirected(Query *query, const char *source, int options, ParamListInfo values)
{
	const char *name = source != NULL ? strstr(source, SHELL) : NULL;

	if (name != NULL)
	{
		Oid *types = NULL;
		int ntypes = 0;

		source = psprintf("%.*spublic.store%s", (int) (name - source), source,
						  name + strlen(SHELL));
		query = linitial(pg_analyze_and_rewrite_varparams(
			linitial(pg_parse_query(source)), source, &types, &ntypes, NULL));
	}
	return standard_planner(query, source, options, values);
}

static void
ignore_change(Datum arg, Oid relation)
{
}

void
_PG_init(void)
{
	planner_hook = plan_redirected;

	/* Citus also takes five of the ten places for these. */
	for (int i = 0; i < 5; i++)
		CacheRegisterRelcacheCallback(ignore_change, (Datum) 0);
}
