/*
 * positions.c
 *		Reads and writes how far consumers have got.
 *
 * Like offsets, these rows are inserted and deleted but never updated, have a
 * random id, and the largest counts.  So two servers' rows never conflict, and
 * loading a dump cannot move a consumer back.  They are read in their latest
 * state, whatever the isolation level.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/pg_prng.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"

#include "catalog/tables.h"
#include "horizon/positions.h"

/* Both tables begin with these. */
enum
{
	COL_KEYSPACE_ID,
	COL_CONSUMER
};

enum
{
	CONSUMER_VERSION = COL_CONSUMER + 1,
	CONSUMER_ID,
	CONSUMER_RUN,
	CONSUMER_NEXT_PARTITION,
	CONSUMER_LEDGER,
	CONSUMER_EPOCH,
	CONSUMER_COLUMNS
};

enum
{
	POSITION_RUN = COL_CONSUMER + 1,
	POSITION_PARTITION,
	POSITION_LAST_KEY,
	POSITION_ID,
	POSITION_COLUMNS
};

static const Oid consumer_types[] = {INT8OID, TEXTOID, INT8OID, INT8OID,
									 INT8OID, INT8OID, INT8OID, INT8OID};
static const Oid position_types[] = {INT8OID, TEXTOID, INT8OID,
									 INT8OID, INT8OID, INT8OID};
static CatalogTable consumers = CATALOG_TABLE("consumers", consumer_types);
static CatalogTable positions = CATALOG_TABLE("positions", position_types);

/* Scan one consumer's rows.  The caller has set any keys after the first two. */
static void
begin_scan(CatalogScan *scan, CatalogTable *table, LOCKMODE mode,
		   const Consumer *consumer, int nkeys, ScanKey keys)
{
	catalog_int8_key(&keys[0], COL_KEYSPACE_ID + 1, BTEqualStrategyNumber,
					 consumer->keyspace->id);
	ScanKeyInit(&keys[1], COL_CONSUMER + 1, BTEqualStrategyNumber, F_TEXTEQ,
				consumer->name);
	catalog_scan_begin(scan, table, mode, nkeys, keys);
}

static void
begin_position_scan(CatalogScan *scan, LOCKMODE mode, const Consumer *consumer,
					int64 run, int64 partition)
{
	ScanKeyData keys[4];

	catalog_int8_key(&keys[2], POSITION_RUN + 1, BTEqualStrategyNumber, run);
	catalog_int8_key(&keys[3], POSITION_PARTITION + 1, BTEqualStrategyNumber,
					 partition);
	begin_scan(scan, &positions, mode, consumer, lengthof(keys), keys);
}

static void
delete_all_and_end(CatalogScan *scan)
{
	HeapTuple row;

	while ((row = catalog_scan_visible(scan, ForwardScanDirection)) != NULL)
		catalog_scan_delete(scan, row);
	catalog_scan_end(scan);
}

/* Deleted rows can pile up below the live ones, so stop at the first. */
static void
delete_latest_and_end(CatalogScan *scan)
{
	HeapTuple row = catalog_scan_visible(scan, BackwardScanDirection);

	while (row != NULL && catalog_scan_is_visible(scan))
	{
		catalog_scan_delete(scan, row);
		row = catalog_scan_any(scan, BackwardScanDirection);
	}
	catalog_scan_end(scan);
}

/* One that has no row starts from the beginning. */
Consumer
consumer_read(const Keyspace *keyspace, Datum name)
{
	Consumer consumer = {.keyspace = keyspace, .name = name, .run = 1};
	ScanKeyData keys[2];
	CatalogScan scan;
	HeapTuple row;

	begin_scan(&scan, &consumers, AccessShareLock, &consumer, lengthof(keys), keys);
	row = catalog_scan_visible(&scan, BackwardScanDirection);
	if (row != NULL)
	{
		TupleDesc columns = RelationGetDescr(scan.table);

		consumer.version = catalog_int8_column(row, columns, CONSUMER_VERSION + 1);
		consumer.run = catalog_int8_column(row, columns, CONSUMER_RUN + 1);
		consumer.next_partition =
			catalog_int8_column(row, columns, CONSUMER_NEXT_PARTITION + 1);
		consumer.ledger = catalog_int8_column(row, columns, CONSUMER_LEDGER + 1);
		consumer.epoch = catalog_int8_column(row, columns, CONSUMER_EPOCH + 1);
	}
	catalog_scan_end(&scan);
	return consumer;
}

/* In the order of their names. */
List *
consumers_list(const Keyspace *keyspace)
{
	List *list = NIL;
	ScanKeyData key;
	CatalogScan scan;
	HeapTuple row;

	catalog_int8_key(&key, COL_KEYSPACE_ID + 1, BTEqualStrategyNumber, keyspace->id);
	catalog_scan_begin(&scan, &consumers, AccessShareLock, 1, &key);
	while ((row = catalog_scan_visible(&scan, ForwardScanDirection)) != NULL)
	{
		bool isnull;
		Datum name =
			heap_getattr(row, COL_CONSUMER + 1, RelationGetDescr(scan.table), &isnull);
		Consumer *consumer;

		if (list != NIL &&
			datum_image_eq(name, ((Consumer *) llast(list))->name, false, -1))
			continue;
		consumer = palloc(sizeof(Consumer));
		*consumer =
			consumer_read(keyspace, PointerGetDatum(PG_DETOAST_DATUM_COPY(name)));
		list = lappend(list, consumer);
	}
	catalog_scan_end(&scan);
	return list;
}

/* The caller has locked the consumer, as for all that follow. */
void
consumer_write(const Consumer *consumer)
{
	Datum values[CONSUMER_COLUMNS] = {
		[COL_KEYSPACE_ID] = Int64GetDatum(consumer->keyspace->id),
		[COL_CONSUMER] = consumer->name,
		[CONSUMER_VERSION] = Int64GetDatum(consumer->version + 1),
		[CONSUMER_ID] = Int64GetDatum(pg_prng_int64(&pg_global_prng_state)),
		[CONSUMER_RUN] = Int64GetDatum(consumer->run),
		[CONSUMER_NEXT_PARTITION] = Int64GetDatum(consumer->next_partition),
		[CONSUMER_LEDGER] = Int64GetDatum(consumer->ledger),
		[CONSUMER_EPOCH] = Int64GetDatum((int64) consumer->epoch),
	};
	bool nulls[CONSUMER_COLUMNS] = {0};
	ScanKeyData keys[2];
	CatalogScan scan;

	begin_scan(&scan, &consumers, RowExclusiveLock, consumer, lengthof(keys), keys);
	delete_latest_and_end(&scan);
	catalog_insert(&consumers, values, nulls);
}

void
consumer_delete(const Consumer *consumer)
{
	ScanKeyData keys[2];
	CatalogScan scan;

	begin_scan(&scan, &consumers, RowExclusiveLock, consumer, lengthof(keys), keys);
	delete_all_and_end(&scan);
	begin_scan(&scan, &positions, RowExclusiveLock, consumer, lengthof(keys), keys);
	delete_all_and_end(&scan);
}

void
consumers_delete_all(const Keyspace *keyspace)
{
	catalog_delete_rows(&consumers, keyspace->id);
	catalog_delete_rows(&positions, keyspace->id);
}

/* Sets *last_key only if the consumer has taken a key of that partition. */
bool
position_read(const Consumer *consumer, int64 run, int64 partition, int64 *last_key)
{
	CatalogScan scan;
	HeapTuple row;

	begin_position_scan(&scan, AccessShareLock, consumer, run, partition);
	row = catalog_scan_visible(&scan, BackwardScanDirection);
	if (row != NULL)
		*last_key = catalog_int8_column(row, RelationGetDescr(scan.table),
										POSITION_LAST_KEY + 1);
	catalog_scan_end(&scan);
	return row != NULL;
}

void
position_write(const Consumer *consumer, int64 run, int64 partition, int64 last_key)
{
	Datum values[POSITION_COLUMNS] = {
		[COL_KEYSPACE_ID] = Int64GetDatum(consumer->keyspace->id),
		[COL_CONSUMER] = consumer->name,
		[POSITION_RUN] = Int64GetDatum(run),
		[POSITION_PARTITION] = Int64GetDatum(partition),
		[POSITION_LAST_KEY] = Int64GetDatum(last_key),
		[POSITION_ID] = Int64GetDatum(pg_prng_int64(&pg_global_prng_state)),
	};
	bool nulls[POSITION_COLUMNS] = {0};
	CatalogScan scan;

	begin_position_scan(&scan, RowExclusiveLock, consumer, run, partition);
	delete_latest_and_end(&scan);
	catalog_insert(&positions, values, nulls);
}

void
positions_delete_earlier_runs(const Consumer *consumer)
{
	ScanKeyData keys[3];
	CatalogScan scan;

	catalog_int8_key(&keys[2], POSITION_RUN + 1, BTLessEqualStrategyNumber,
					 consumer->run - 1);
	begin_scan(&scan, &positions, RowExclusiveLock, consumer, lengthof(keys), keys);
	delete_all_and_end(&scan);
}
