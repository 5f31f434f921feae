/*
 * node.c
 *		Finds this database's place in a Citus cluster, from Citus's tables.
 *
 * A worker whose metadata sync was stopped has group 0 and an empty
 * pg_dist_node, just as a coordinator has before its first node is added.  So a
 * worker also remembers that it was one, in skgen_catalog.citus_worker.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "catalog/keyspace.h"
#include "catalog/tables.h"
#include "draw/node.h"
#include "relation_watch.h"

#define INTERNAL_CONNECTION "citus_internal"

static ThisNode node = {.role = NODE_WITHOUT_CITUS};
static bool is_known = true;

/* Citus invalidates these tables' relcache entries when their rows change. */
static Oid local_group_table;
static Oid nodes_table;

/* Has the table a row?  Its first column must be an integer. */
static bool
read_first_row(Oid table, int32 *first_column)
{
	Relation rel = table_open(table, AccessShareLock);
	SysScanDesc scan = systable_beginscan(rel, InvalidOid, false, NULL, 0, NULL);
	HeapTuple row = systable_getnext(scan);
	bool isnull;

	if (row != NULL && first_column != NULL)
		*first_column =
			DatumGetInt32(heap_getattr(row, 1, RelationGetDescr(rel), &isnull));
	systable_endscan(scan);
	table_close(rel, AccessShareLock);
	return row != NULL;
}

/* Was this connection opened by another node, for part of a client's work? */
bool
node_serves_another(void)
{
	return strncmp(application_name, INTERNAL_CONNECTION,
				   strlen(INTERNAL_CONNECTION)) == 0;
}

static bool
was_worker(void)
{
	Oid table =
		get_relname_relid("citus_worker", get_namespace_oid(CATALOG_SCHEMA, true));

	/* A worker that never had metadata is known by who connects to it. */
	return node_serves_another() || (OidIsValid(table) && read_first_row(table, NULL));
}

static ThisNode
read_node(void)
{
	int32 group;

	local_group_table = get_relname_relid("pg_dist_local_group", PG_CATALOG_NAMESPACE);
	nodes_table = get_relname_relid("pg_dist_node", PG_CATALOG_NAMESPACE);
	if (!OidIsValid(local_group_table) || !OidIsValid(nodes_table))
		return (ThisNode){.role = NODE_WITHOUT_CITUS};

	/* The row is missing between pg_upgrade and citus_finish_pg_upgrade(). */
	if (!read_first_row(local_group_table, &group))
		return (ThisNode){.role = NODE_UNSYNCED_WORKER, .in_cluster = true};
	if (group != COORDINATOR_GROUP)
		return (ThisNode){.role = NODE_WORKER, .group = group, .in_cluster = true};
	if (read_first_row(nodes_table, NULL))
		return (ThisNode){.role = NODE_COORDINATOR, .in_cluster = true};
	if (was_worker())
		return (ThisNode){.role = NODE_UNSYNCED_WORKER, .in_cluster = true};
	return (ThisNode){.role = NODE_COORDINATOR};
}

pg_attribute_hot ThisNode
this_node(void)
{
	/* Reading takes locks, which let further invalidations in. */
	while (unlikely(!is_known))
	{
		uint64 generation = keyspace_generation;

		node = read_node();
		is_known = generation == keyspace_generation;
	}
	return node;
}

/* Until Citus's tables exist, any new relation may be one of them. */
static void
on_relcache_invalidation(Datum arg, Oid relid)
{
	if (!OidIsValid(local_group_table))
		is_known = false;
	else if (!OidIsValid(relid) || relid == local_group_table || relid == nodes_table)
	{
		is_known = false;
		keyspace_generation++;
	}
}

/* Citus has to be the first library preloaded, so it is here now or never. */
bool
node_has_citus_library(void)
{
	return GetConfigOption("citus.version", true, false) != NULL;
}

void
node_init(void)
{
	if (!node_has_citus_library())
		return;
	is_known = false;
	watch_relations(on_relcache_invalidation);
}
