/*
 * row_home.c
 *		Where a table's rows really are.
 *
 * An extension can keep them elsewhere, and leave the table itself empty.  To
 * serve queries it must then hook into the planner, so the planner can be asked.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "optimizer/planner.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"

#include "columns/kept_plans.h"
#include "map/row_home.h"
#include "relation_watch.h"

/* Tables that have not changed since they were found to hold their own rows. */
static Oid plain_tables[64];
static uint64 changes;

char *
qualified_table_name(Oid table)
{
	return quote_qualified_identifier(
		get_namespace_name_or_temp(get_rel_namespace(table)), get_rel_name(table));
}

/* A hypertable's queries are planned as for inheritance, so only TimescaleDB knows. */
static bool
is_hypertable(Oid table)
{
	Oid types[] = {TEXTOID, TEXTOID};
	Datum names[2];
	SPIPlanPtr plan;
	bool listed;

	if (!OidIsValid(get_namespace_oid("_timescaledb_catalog", true)) ||
		!OidIsValid(get_extension_oid("timescaledb", true)))
		return false;

	names[0] = CStringGetTextDatum(get_namespace_name(get_rel_namespace(table)));
	names[1] = CStringGetTextDatum(get_rel_name(table));
	plan = kept_plan("SELECT FROM _timescaledb_catalog.hypertable "
					 "WHERE schema_name OPERATOR(pg_catalog.=) $1 "
					 "AND table_name OPERATOR(pg_catalog.=) $2",
					 lengthof(types), types);

	SPI_connect();
	SPI_execute_plan(plan, names, NULL, false, 1);
	listed = SPI_processed > 0;
	SPI_finish();
	return listed;
}

static bool
is_scanned_by_extension(Oid table)
{
	SPIPlanPtr query = kept_plan(
		psprintf("SELECT FROM ONLY %s", qualified_table_name(table)), 0, NULL);
	CachedPlan *cached;
	bool foreign = false;

	SPI_connect();
	cached = SPI_plan_get_cached_plan(query);
	for (Plan *plan = linitial_node(PlannedStmt, cached->stmt_list)->planTree;
		 plan != NULL; plan = outerPlan(plan))
		foreign |= IsA(plan, CustomScan) || IsA(plan, ForeignScan);
	ReleaseCachedPlan(cached, CurrentResourceOwner);
	SPI_finish();
	return foreign;
}

static void
forget_plain_tables(Datum arg, Oid relation)
{
	memset(plain_tables, 0, sizeof(plain_tables));
	changes++;
}

static bool
holds_own_rows(Oid table)
{
	Oid *known = &plain_tables[table % lengthof(plain_tables)];
	uint64 changes_before;

	if (*known == table)
		return true;
	if (changes == 0)
	{
		watch_relations(forget_plain_tables);
		changes = 1;
	}

	changes_before = changes;
	if (is_scanned_by_extension(table))
		return false;
	if (changes == changes_before)
		*known = table;
	return true;
}

RowHome
row_home_of(Oid table)
{
	if (planner_hook == NULL)
		return ROWS_IN_TABLE;
	if (is_hypertable(table))
		return ROWS_IN_CHUNKS;
	return holds_own_rows(table) ? ROWS_IN_TABLE : ROWS_ELSEWHERE;
}
