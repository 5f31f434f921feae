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

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static PlannedStmt *
plan_redirected(Query *query, const char *source, int options, ParamListInfo values)
{
	char *text = pstrdup(source != NULL ? source : "");
	char *name = strstr(text, "public.shell");

	if (name != NULL)
	{
		Oid *types = NULL;
		int ntypes = 0;

		memcpy(name, "public.store", strlen("public.store"));
		query = linitial(pg_analyze_and_rewrite_varparams(
			linitial(pg_parse_query(text)), text, &types, &ntypes, NULL));
	}
	return standard_planner(query, text, options, values);
}

void
_PG_init(void)
{
	planner_hook = plan_redirected;
}
