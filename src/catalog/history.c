/*
 * history.c
 *		The rows of skgen_catalog.ended_runs, and the keys of earlier runs.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/history.h"

enum
{
	COL_KEYSPACE_ID,
	COL_RUN,
	COL_STARTED_AT,
	COL_STARTING_VALUE,
	COL_LAST_OFFSET,
	COL_PARTITION_SIZE,
	COLUMNS
};

static const Oid column_types[COLUMNS] = {INT8OID, INT8OID, TIMESTAMPTZOID,
										  INT8OID, INT8OID, INT8OID};

CatalogTable ended_runs_table = CATALOG_TABLE("ended_runs", column_types);

/* The keys above starting_value, up to last_key, belong to one run. */
typedef struct Span
{
	int64 starting_value;
	int64 partition_size;
	int64 last_key;
} Span;

typedef struct KeyLocator
{
	Layout layout;
	int count;
	Span spans[FLEXIBLE_ARRAY_MEMBER]; /* by falling starting_value */
} KeyLocator;

static void
begin_scan(CatalogScan *scan, const Keyspace *keyspace)
{
	ScanKeyData key;

	catalog_int8_key(&key, COL_KEYSPACE_ID + 1, BTEqualStrategyNumber, keyspace->id);
	catalog_scan_begin(scan, &ended_runs_table, AccessShareLock, 1, &key);
}

/*
 * Read the next run, going back in time.  A row from release 1.0.0 has no
 * partition size, which could not change then, so it keeps the later run's.
 */
static bool
read_earlier(CatalogScan *scan, EndedRun *ended)
{
	HeapTuple row = catalog_scan_visible(scan, BackwardScanDirection);
	TupleDesc columns = RelationGetDescr(scan->table);
	Datum last_offset;
	int64 size;
	bool isnull;

	if (row == NULL)
		return false;

	ended->run = catalog_int8_column(row, columns, COL_RUN + 1);
	ended->started_at = catalog_int8_column(row, columns, COL_STARTED_AT + 1);
	ended->starting_value = catalog_int8_column(row, columns, COL_STARTING_VALUE + 1);
	size = catalog_int8_column(row, columns, COL_PARTITION_SIZE + 1);
	if (size > 0)
		ended->partition_size = size;
	last_offset = heap_getattr(row, COL_LAST_OFFSET + 1, columns, &isnull);
	ended->has_keys = !isnull;
	ended->last_offset = isnull ? 0 : DatumGetInt64(last_offset);
	return true;
}

/* The ended runs, latest first. */
List *
history_list(const Keyspace *keyspace)
{
	List *runs = NIL;
	CatalogScan scan;
	EndedRun ended = {.partition_size = keyspace->layout.partition_size};

	if (keyspace->run == 1)
		return NIL;

	begin_scan(&scan, keyspace);
	while (read_earlier(&scan, &ended))
		runs = lappend(runs, memcpy(palloc(sizeof(ended)), &ended, sizeof(ended)));
	catalog_scan_end(&scan);
	return runs;
}

/* The offset of the latest ended run that had keys; false if none did. */
bool
history_last_offset(const Keyspace *keyspace, int64 *last_offset)
{
	EndedRun ended = {0};
	CatalogScan scan;

	/* Rows under its id are then those of a later run that is being restored. */
	if (keyspace->run == 1)
		return false;

	begin_scan(&scan, keyspace);
	while (!ended.has_keys && read_earlier(&scan, &ended))
		*last_offset = ended.last_offset;
	catalog_scan_end(&scan);
	return ended.has_keys;
}

void
history_add(const Keyspace *keyspace, const EndedRun *ended)
{
	Datum values[COLUMNS] = {
		[COL_KEYSPACE_ID] = Int64GetDatum(keyspace->id),
		[COL_RUN] = Int64GetDatum(ended->run),
		[COL_STARTED_AT] = TimestampTzGetDatum(ended->started_at),
		[COL_STARTING_VALUE] = Int64GetDatum(ended->starting_value),
		[COL_LAST_OFFSET] = Int64GetDatum(ended->last_offset),
		[COL_PARTITION_SIZE] = Int64GetDatum(ended->partition_size),
	};
	bool nulls[COLUMNS] = {[COL_LAST_OFFSET] = !ended->has_keys};

	catalog_insert(&ended_runs_table, values, nulls);
}

void
history_delete(const Keyspace *keyspace)
{
	catalog_delete_rows(&ended_runs_table, keyspace->id);
}

/*
 * Runs start ever higher, except after a cycle.  A run that starts no lower
 * than a later one lies wholly within it, and the later one counts.  What
 * remains is in order.
 */
static KeyLocator *
build_locator(const Keyspace *keyspace)
{
	List *runs = history_list(keyspace);
	KeyLocator *locator = MemoryContextAlloc(
		GetMemoryChunkContext(unconstify(Keyspace *, keyspace)),
		offsetof(KeyLocator, spans) + (list_length(runs) + 1) * sizeof(Span));
	ListCell *cell;

	locator->layout = keyspace->layout;
	locator->spans[0] = (Span){keyspace->layout.starting_value,
							   keyspace->layout.partition_size, PG_INT64_MAX};
	locator->count = 1;
	foreach (cell, runs)
	{
		const EndedRun *ended = lfirst(cell);

		if (ended->has_keys &&
			ended->starting_value < locator->spans[locator->count - 1].starting_value)
			locator->spans[locator->count++] = (Span){
				ended->starting_value, ended->partition_size, ended->last_offset};
	}
	list_free_deep(runs);
	return locator;
}

/* The locator is cached with the keyspace, and outdated with it. */
static const KeyLocator *
locator_of(const Keyspace *keyspace)
{
	if (keyspace->locator == NULL)
		unconstify(Keyspace *, keyspace)->locator = build_locator(keyspace);
	return keyspace->locator;
}

/* The partition of a key of any run; false if the key is in none. */
bool
history_locate(const Keyspace *keyspace, int64 key, int64 *partition)
{
	const KeyLocator *locator = locator_of(keyspace);
	Layout layout = locator->layout;
	int low = 0;
	int high = locator->count;

	/* Find the first span that starts below the key. */
	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (locator->spans[middle].starting_value < key)
			high = middle;
		else
			low = middle + 1;
	}
	if (low == locator->count || key > locator->spans[low].last_key)
		return false;

	layout.starting_value = locator->spans[low].starting_value;
	layout.partition_size = locator->spans[low].partition_size;
	return layout_locate(&layout, key, partition);
}
