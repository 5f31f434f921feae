/*
 * advance.c
 *		The SQL functions that move partitions past keys used elsewhere.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/plannodes.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"
#include "utils/snapmgr.h"

#include "arguments.h"
#include "columns/lookup.h"
#include "draw/draw.h"

/* The planner's estimate leaves out starting the executor, once for each probe. */
#define PROBE_OVERHEAD 4

#define FETCH_SIZE 10000

typedef struct Sync
{
	DrawState draw;
	int64 lowest; /* the keys still to look among */
	int64 highest;
	int64 moved;
} Sync;

PG_FUNCTION_INFO_V1(skgen_advance);
PG_FUNCTION_INFO_V1(skgen_sync);

Datum
skgen_advance(PG_FUNCTION_ARGS)
{
	int64 partition = required_int64_arg(fcinfo, 1, "partition");
	int64 next_key = required_int64_arg(fcinfo, 2, "next_key");
	DrawState draw;
	KeyRange range;

	draw_open(&draw, keyspace_name_arg(fcinfo), GetUserId());
	range = keyspace_range(draw.handle.keyspace, partition);
	if (next_key < range.first_key || next_key - 1 > range_last_key(range))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("key %lld is outside partition %lld of keyspace \"%s\"",
					   (long long) next_key, (long long) partition,
					   draw.handle.keyspace->name),
				errdetail("Its keys are %lld to %lld.", (long long) range.first_key,
						  (long long) range_last_key(range)),
				errhint("Find a key's partition with skgen_partition_of()."));

	draw_up_to(&draw, partition, next_key - range.first_key);
	PG_RETURN_VOID();
}

/* Lock the table, check the column, and return the table's quoted name. */
static const char *
open_key_column(Oid table, const char *column)
{
	LockRelationOid(table, AccessShareLock);
	if (get_rel_name(table) == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", table));

	key_column_named(table, column);
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)),
									  get_rel_name(table));
}

/* Both queries take the bounds as $1 and $2, and the keyspace as $3. */
static SPIPlanPtr
prepare(const char *query)
{
	Oid types[] = {INT8OID, INT8OID, TEXTOID};

	return SPI_prepare_cursor(query, lengthof(types), types, CURSOR_OPT_GENERIC_PLAN);
}

static Cost
cost_of(SPIPlanPtr prepared)
{
	CachedPlan *plan = SPI_plan_get_cached_plan(prepared);
	Cost cost = linitial_node(PlannedStmt, plan->stmt_list)->planTree->total_cost;

	ReleaseCachedPlan(plan, NULL);
	return cost;
}

static Portal
open_between_bounds(const Sync *sync, SPIPlanPtr plan, Datum keyspace)
{
	Datum arguments[] = {Int64GetDatum(sync->lowest), Int64GetDatum(sync->highest),
						 keyspace};

	return SPI_cursor_open(NULL, plan, arguments, NULL, true);
}

/*
 * Run a query that returns partitions' largest keys between the bounds, and
 * move past each.  Then lower the upper bound to below the last one's
 * partition.  Returns false if there was no key.
 */
static bool
pass_keys(Sync *sync, SPIPlanPtr plan, Datum keyspace)
{
	Portal cursor = open_between_bounds(sync, plan, keyspace);
	bool found = false;

	do
	{
		SPI_cursor_fetch(cursor, true, FETCH_SIZE);
		for (uint64 i = 0; i < SPI_processed; i++)
		{
			bool isnull;
			Datum key =
				SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1, &isnull);
			int64 partition;
			KeyRange range;

			if (isnull || !layout_locate(&sync->draw.handle.keyspace->layout,
										 DatumGetInt64(key), &partition))
				continue;

			range = keyspace_range(sync->draw.handle.keyspace, partition);
			sync->moved += draw_up_to(&sync->draw, partition,
									  DatumGetInt64(key) - range.first_key + 1);
			sync->highest = range.first_key - 1;
			found = true;
		}
		SPI_freetuptable(SPI_tuptable);
	} while (SPI_processed == FETCH_SIZE);

	SPI_cursor_close(cursor);
	return found;
}

/*
 * With an index, one probe finds the largest key of the highest partition, the
 * next that of the partition below, and so on.  Without one, or with few rows
 * in each partition, a single scan is cheaper.  So probe for as long as a scan
 * would have taken, and scan for the rest.
 */
static void
sync_column(Sync *sync, const char *schema, const char *table, const char *column)
{
	Datum keyspace = CStringGetTextDatum(sync->draw.handle.keyspace->name);
	char *everything = psprintf("SELECT count(%s) FROM %s", column, table);
	char *probe = psprintf("SELECT max(%s)::bigint FROM %s WHERE %s BETWEEN $1 AND $2",
						   column, table, column);
	char *scan = psprintf("%s GROUP BY %s.skgen_partition_of($3, %s::bigint)", probe,
						  schema, column);
	SPIPlanPtr probe_plan = prepare(probe);
	double probes =
		cost_of(prepare(everything)) / (cost_of(probe_plan) * PROBE_OVERHEAD);

	for (int64 done = 1; (double) done <= probes; done++)
		if (!pass_keys(sync, probe_plan, keyspace))
			return;
	pass_keys(sync, prepare(scan), keyspace);
}

/* Its declaration pins search_path, and turns row security into an error. */
Datum
skgen_sync(PG_FUNCTION_ARGS)
{
	Oid table = DatumGetObjectId(required_arg(fcinfo, 1, "tbl"));
	const char *column = TextDatumGetCString(required_arg(fcinfo, 2, "key_column"));
	const char *schema = get_namespace_name(get_func_namespace(fcinfo->flinfo->fn_oid));
	const char *table_name;
	const Keyspace *keyspace;
	Sync sync = {.moved = 0};
	Oid caller;
	int security_context;

	draw_open(&sync.draw, keyspace_name_arg(fcinfo), GetUserId());
	table_name = open_key_column(table, column);

	keyspace = sync.draw.handle.keyspace;
	sync.lowest = keyspace_range(keyspace, keyspace->layout.first_partition).first_key;
	sync.highest = range_last_key(
		keyspace_range(keyspace, layout_last_partition(&keyspace->layout)));

	/* Keys hidden by the transaction's snapshot, or from a table's owner, count too. */
	SPI_connect();
	GetUserIdAndSecContext(&caller, &security_context);
	SetUserIdAndSecContext(caller, security_context | SECURITY_NOFORCE_RLS);
	PushActiveSnapshot(GetLatestSnapshot());
	sync_column(&sync, quote_identifier(schema), table_name, quote_identifier(column));
	PopActiveSnapshot();
	SetUserIdAndSecContext(caller, security_context);
	SPI_finish();

	PG_RETURN_INT64(sync.moved);
}
