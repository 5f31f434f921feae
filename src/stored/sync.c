/*
 * sync.c
 *		Moves every partition past the keys in a column.
 *
 * It reads by SQL, so it also serves views, foreign tables and Citus tables.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/plannodes.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"
#include "utils/snapmgr.h"

#include "catalog/system_rows.h"
#include "catalog/tables.h"
#include "citus/after_alter.h"
#include "citus/citus.h"
#include "stored/key_scan.h"
#include "stored/key_values.h"
#include "stored/sync.h"

/* The planner's estimate leaves out starting the executor, once for each probe. */
#define PROBE_OVERHEAD 4

/* For a table whose plans have no costs, as under Citus. */
#define BLIND_PROBES 8

#define FETCH_SIZE 10000

typedef struct Sync
{
	DrawState *draw;
	const Layout *layout;
	SyncExtent extent;
	int64 ceiling; /* of the column's type and the layout */
	int64 lowest;  /* the keys still to look among */
	int64 highest;
	int64 moved;
} Sync;

/* Quoted names, and what to restore afterwards. */
typedef struct Reading
{
	const char *table;
	const char *column;
	int nest_level;
	Oid user;
	int security_context;
} Reading;

static Cost
cost_of(const char *query)
{
	CachedPlan *plan = SPI_plan_get_cached_plan(SPI_prepare(query, 0, NULL));
	Cost cost = linitial_node(PlannedStmt, plan->stmt_list)->planTree->total_cost;

	ReleaseCachedPlan(plan, NULL);
	return cost;
}

/* Move a partition past a key, unless that is a stray.  Returns false if it is. */
static bool
pass_key(Sync *sync, int64 key, int64 partition)
{
	Claim *claim = draw_take_claim(sync->draw, partition);
	int64 used = key - claim->range.first_key + 1;

	if (sync->extent == SYNC_BUT_STRAYS &&
		is_stray(tail_of(claim->range, sync->ceiling), used,
				 counter_used(claim->counter)))
		return false;
	sync->moved += draw_up_to(sync->draw, partition, used);
	return true;
}

/* After the largest key of a partition or of its tail, look only below that. */
static void
pass_largest_key(Sync *sync, int64 key, int64 partition)
{
	KeyRange range = keyspace_range(sync->draw->handle.keyspace, partition);

	sync->highest = range.first_key - 1;
	if (!pass_key(sync, key, partition))
		sync->highest += tail_of(range, sync->ceiling).after;
}

/* Pass the keys that a query finds between the bounds.  False if there is none. */
static bool
pass_keys(Sync *sync, SPIPlanPtr plan)
{
	Datum bounds[] = {Int64GetDatum(sync->lowest), Int64GetDatum(sync->highest)};
	Portal cursor = SPI_cursor_open(NULL, plan, bounds, NULL, true);
	bool found = false;
	uint64 fetched;

	do
	{
		SPITupleTable *rows;

		SPI_cursor_fetch(cursor, true, FETCH_SIZE);
		rows = SPI_tuptable;
		fetched = SPI_processed;
		for (uint64 i = 0; i < fetched; i++)
		{
			bool isnull;
			int64 key =
				DatumGetInt64(SPI_getbinval(rows->vals[i], rows->tupdesc, 1, &isnull));
			int64 partition;

			if (isnull || !layout_locate(sync->layout, key, &partition))
				continue;
			pass_largest_key(sync, key, partition);
			found = true;
		}
		SPI_freetuptable(rows);
	} while (fetched == FETCH_SIZE);

	SPI_cursor_close(cursor);
	return found;
}

static char *
literal(int64 value)
{
	return psprintf("'%lld'::bigint", (long long) value);
}

/*
 * With an index, one probe finds the largest key of the highest partition, the
 * next that of the partition below, and so on.  Without one, or with few rows
 * in each partition, a single scan is cheaper.  So probe for as long as a scan
 * would have taken, and scan for the rest.
 */
static void
probe_then_scan(Sync *sync, const char *table, const char *column)
{
	Oid types[] = {INT8OID, INT8OID};
	char *largest = psprintf("SELECT max(%s)::bigint FROM %s WHERE %s BETWEEN", column,
							 table, column);
	char *probe = psprintf("%s $1 AND $2", largest);
	char *scan = psprintf(
		"%s GROUP BY " CATALOG_SCHEMA ".key_group(%s::bigint, %s, %s, %s)", probe,
		column, literal(sync->layout->starting_value),
		literal(sync->layout->partition_size),
		sync->extent == SYNC_BUT_STRAYS ? literal(sync->ceiling) : "NULL::bigint");
	Cost of_scan = cost_of(psprintf("SELECT count(%s) FROM %s", column, table));
	Cost of_probe = cost_of(psprintf("%s %s AND %s", largest, literal(sync->lowest),
									 literal(sync->highest)));
	double probes = of_probe > 0 ? of_scan / (of_probe * PROBE_OVERHEAD) : BLIND_PROBES;
	SPIPlanPtr probe_plan = SPI_prepare(probe, lengthof(types), types);

	for (int64 done = 1; (double) done <= probes; done++)
		if (!pass_keys(sync, probe_plan))
			return;
	pass_keys(sync, SPI_prepare(scan, lengthof(types), types));
}

/*
 * FORCE ROW LEVEL SECURITY would hide keys from a table's owner, who could lift
 * it anyway.  Through a view, the same flag would lift it for the view's owner.
 */
static bool
may_lift_row_security(Oid table)
{
	char kind = get_rel_relkind(table);

	return (kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE) &&
		   has_privs_of_role(GetUserId(), table_owner_if_exists(table));
}

static void
set_for_now(const char *setting, const char *value)
{
	(void) set_config_option(setting, value, PGC_USERSET, PGC_S_SESSION,
							 GUC_ACTION_SAVE, true, 0, false);
}

/*
 * Prepare to read a table, which the caller has locked, as the current user.
 * Rows that the transaction's snapshot hides count too, and row security that
 * would hide some is an error.
 */
static Reading
begin_reading(Oid table, AttrNumber column)
{
	Reading reading = {.nest_level = NewGUCNestLevel()};

	reading.table = quote_qualified_identifier(
		get_namespace_name(get_rel_namespace(table)), get_rel_name(table));
	reading.column = quote_identifier(get_attname(table, column, false));

	set_for_now("search_path", "pg_catalog, pg_temp");
	set_for_now("row_security", "off");
	SPI_connect();
	GetUserIdAndSecContext(&reading.user, &reading.security_context);
	if (may_lift_row_security(table))
		SetUserIdAndSecContext(reading.user,
							   reading.security_context | SECURITY_NOFORCE_RLS);
	PushActiveSnapshot(GetLatestSnapshot());
	return reading;
}

static void
end_reading(const Reading *reading)
{
	PopActiveSnapshot();
	SetUserIdAndSecContext(reading->user, reading->security_context);
	SPI_finish();
	AtEOXact_GUC(true, reading->nest_level);
}

static int64
column_ceiling(Oid table, AttrNumber column)
{
	return type_ceiling(getBaseType(get_atttype(table, column)));
}

static Sync
begin_sync(DrawState *draw, Oid table, AttrNumber column, SyncExtent extent)
{
	const Keyspace *keyspace = draw->handle.keyspace;
	const Layout *layout = &keyspace->layout;

	return (Sync){.draw = draw,
				  .layout = layout,
				  .extent = extent,
				  .ceiling = Min(column_ceiling(table, column), layout_ceiling(layout)),
				  .lowest = keyspace_range(keyspace, layout->first_partition).first_key,
				  .highest = range_last_key(
					  keyspace_range(keyspace, layout_last_partition(layout)))};
}

/* Returns how many partitions moved.  See begin_reading(). */
int64
sync_column(DrawState *draw, Oid table, AttrNumber column, SyncExtent extent)
{
	Sync sync = begin_sync(draw, table, column, extent);
	Reading reading = begin_reading(table, column);

	probe_then_scan(&sync, reading.table, reading.column);
	end_reading(&reading);
	return sync.moved;
}

/* The highest key short of the last thousandth of the column's type, if any. */
bool
sync_highest_key(Oid table, AttrNumber column, int64 *key)
{
	Tail tail = tail_of((KeyRange){1, PG_INT64_MAX}, column_ceiling(table, column));
	Reading reading = begin_reading(table, column);
	bool isnull;

	SPI_execute(psprintf("SELECT max(%s)::bigint FROM %s WHERE %s BETWEEN %s AND %s",
						 reading.column, reading.table, reading.column,
						 literal(PG_INT64_MIN), literal(tail.after)),
				true, 0);
	*key = DatumGetInt64(
		SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &isnull));
	end_reading(&reading);
	return !isnull;
}

static int
by_table_and_number(const ListCell *a, const ListCell *b)
{
	const KeyColumn *first = lfirst(a);
	const KeyColumn *second = lfirst(b);

	if (first->table != second->table)
		return first->table < second->table ? -1 : 1;
	return first->number - second->number;
}

/*
 * These columns in each table that stores their rows here, locked, and in order.
 * Foreign tables are left out: no DDL should fail because a server is down.
 */
static List *
lock_local_columns(const List *columns)
{
	List *local = NIL;
	ListCell *cell;

	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);
		const char *name;
		List *tables;
		ListCell *table;

		if (!key_column_holds_keys(column) ||
			isOtherTempNamespace(get_rel_namespace(column->table)))
			continue;
		LockRelationOid(column->table, AccessShareLock);
		name = get_attname(column->table, column->number, true);
		tables = name != NULL
					 ? find_all_inheritors(column->table, AccessShareLock, NULL)
					 : NIL;
		foreach (table, tables)
		{
			KeyColumn *member =
				memcpy(palloc(sizeof(KeyColumn)), column, sizeof(KeyColumn));

			member->table = lfirst_oid(table);
			member->number = get_attnum(member->table, name);
			if (member->number > 0 &&
				get_rel_relkind(member->table) == RELKIND_RELATION &&
				!isOtherTempNamespace(get_rel_namespace(member->table)) &&
				type_holds_keys(
					getBaseType(get_atttype(member->table, member->number))))
				local = lappend(local, member);
		}
	}
	list_sort(local, by_table_and_number);
	return local;
}

static bool
owner_may_read(const KeyColumn *column)
{
	Oid owner = table_owner_if_exists(column->table);

	return pg_class_aclcheck(column->table, owner, ACL_SELECT) == ACLCHECK_OK &&
		   pg_namespace_aclcheck(get_rel_namespace(column->table), owner, ACL_USAGE) ==
			   ACLCHECK_OK;
}

/* So that no code of the owner's, as in an index, runs as anyone else. */
static void
sync_as_owner(Sync *sync, const KeyColumn *column)
{
	Oid reader = table_owner_if_exists(column->table);
	Reading reading;
	Oid user;
	int security_context;

	/* Citus would log in as the owner, beside the connections that hold our locks. */
	GetUserIdAndSecContext(&user, &security_context);
	if (has_privs_of_role(user, reader) && citus_has_table(column->table))
		reader = user;
	SetUserIdAndSecContext(reader, security_context | SECURITY_LOCAL_USERID_CHANGE |
									   SECURITY_RESTRICTED_OPERATION);
	reading = begin_reading(column->table, column->number);
	probe_then_scan(sync,
					has_subclass(column->table) ? psprintf("ONLY %s", reading.table)
												: reading.table,
					reading.column);
	end_reading(&reading);
	SetUserIdAndSecContext(user, security_context);
}

static bool
pass_scanned_key(int64 key, void *context)
{
	Sync *sync = context;
	int64 partition;

	if (layout_locate(sync->layout, key, &partition))
		pass_key(sync, key, partition);
	return true;
}

static void
sync_late(const KeyColumn *column)
{
	if (keyspace_find(column->keyspace) != NULL)
		sync_columns(column->keyspace, list_make1(unconstify(KeyColumn *, column)));
}

/* Pass the keys of columns that the caller vouches for, strays aside. */
void
sync_columns(const char *keyspace, const List *columns)
{
	List *local = lock_local_columns(columns);
	ListCell *cell;

	foreach (cell, local)
	{
		const KeyColumn *column = lfirst(cell);
		DrawState draw;
		Sync sync;

		/* A child can be listed by itself as well. */
		if (cell != list_head(local) && by_table_and_number(cell - 1, cell) == 0)
			continue;
		if (after_alter_defer(column, sync_late))
			continue;

		draw_open(&draw, keyspace, SKGEN_ITSELF);
		sync = begin_sync(&draw, column->table, column->number, SYNC_BUT_STRAYS);

		/* An owner can give up the privileges that SQL takes. */
		if (owner_may_read(column))
			sync_as_owner(&sync, column);
		else
			key_scan_all(column, sync.lowest - 1, sync.highest, pass_scanned_key, &sync,
						 NULL);
	}
}
