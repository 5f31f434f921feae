/*
 * offsets.c
 *		Reads and writes the rows of skgen_catalog.offsets.
 *
 * Rows are inserted and deleted, never updated, and a partition's largest one
 * counts.  So no writer waits for another, and two servers' rows never
 * conflict.  A live run's row is deleted only by a transaction that inserts one
 * as large, so no copy of the database loses an offset without gaining one.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/relscan.h"
#include "catalog/pg_type.h"
#include "common/pg_prng.h"

#include "catalog/offsets.h"
#include "compat.h"

#define PRUNE_PATIENCE 100

enum
{
	COL_RUN_ID,
	COL_PARTITION,
	COL_USED,
	COL_ID,
	COL_DRAWN,
	COLUMNS
};

static const Oid column_types[COLUMNS] = {INT8OID, INT8OID, INT8OID, INT8OID, BOOLOID};

CatalogTable offsets_table = CATALOG_TABLE("offsets", column_types);

StoredOffset
offsets_from_row(HeapTuple row, TupleDesc columns)
{
	bool isnull;
	StoredOffset offset = {
		.run_id = catalog_int8_column(row, columns, COL_RUN_ID + 1),
		.partition = catalog_int8_column(row, columns, COL_PARTITION + 1),
		.used = catalog_int8_column(row, columns, COL_USED + 1),
		.id = catalog_int8_column(row, columns, COL_ID + 1),
		.drawn = DatumGetBool(heap_getattr(row, COL_DRAWN + 1, columns, &isnull)),
	};

	if (offset.used < 1)
		ereport(
			ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("invalid offset %lld for partition %lld", (long long) offset.used,
				   (long long) offset.partition),
			errhint("As a superuser, delete the row from %s.offsets.", CATALOG_SCHEMA));
	return offset;
}

static void
begin_scan(CatalogScan *scan, int64 run_id, int64 first_partition, int64 last_partition)
{
	bool just_one = first_partition == last_partition;
	ScanKeyData keys[3];

	catalog_int8_key(&keys[0], COL_RUN_ID + 1, BTEqualStrategyNumber, run_id);
	catalog_int8_key(&keys[1], COL_PARTITION + 1,
					 just_one ? BTEqualStrategyNumber : BTGreaterEqualStrategyNumber,
					 first_partition);
	catalog_int8_key(&keys[2], COL_PARTITION + 1, BTLessEqualStrategyNumber,
					 last_partition);
	catalog_scan_begin(scan, &offsets_table, AccessShareLock, just_one ? 2 : 3, keys);
}

/* Rows of open and prepared transactions count, since those may yet commit. */
static bool
read_next(CatalogScan *scan, ScanDirection direction, StoredOffset *offset)
{
	HeapTuple row = catalog_scan_any(scan, direction);

	if (row != NULL)
		*offset = offsets_from_row(row, RelationGetDescr(scan->table));
	return row != NULL;
}

/* The largest offset of the last of these partitions that has one. */
bool
offsets_last(int64 run_id, int64 first_partition, int64 last_partition,
			 StoredOffset *last)
{
	CatalogScan scan;
	bool found;

	begin_scan(&scan, run_id, first_partition, last_partition);
	found = read_next(&scan, BackwardScanDirection, last);
	catalog_scan_end(&scan);
	return found;
}

/* A partition's largest offset that a snapshot sees, or 0.  NULL means now. */
int64
offsets_largest_visible(int64 run_id, int64 partition, Snapshot snapshot)
{
	StoredOffset offset;
	CatalogScan scan;
	int64 used = 0;

	begin_scan(&scan, run_id, partition, partition);
	while (used == 0 && read_next(&scan, BackwardScanDirection, &offset))
		if (table_tuple_satisfies_snapshot(scan.table, scan.rows->slot,
										   snapshot != NULL ? snapshot : scan.now))
			used = offset.used;
	catalog_scan_end(&scan);
	return used;
}

/* Was a key ever drawn in this run? */
bool
offsets_show_draws(int64 run_id)
{
	StoredOffset offset;
	CatalogScan scan;
	bool drawn = false;

	begin_scan(&scan, run_id, 0, PG_INT64_MAX);
	while (!drawn && read_next(&scan, ForwardScanDirection, &offset))
		drawn = offset.drawn;
	catalog_scan_end(&scan);
	return drawn;
}

void
offsets_scan_begin(OffsetScan *scan, int64 run_id, int64 first_partition,
				   int64 last_partition)
{
	begin_scan(&scan->rows, run_id, first_partition, last_partition);
	scan->has_pending = read_next(&scan->rows, ForwardScanDirection, &scan->pending);
}

bool
offsets_scan_next(OffsetScan *scan, StoredOffset *largest)
{
	if (!scan->has_pending)
		return false;

	do
	{
		*largest = scan->pending;
		scan->has_pending =
			read_next(&scan->rows, ForwardScanDirection, &scan->pending);
	} while (scan->has_pending && scan->pending.partition == largest->partition);
	return true;
}

void
offsets_scan_end(OffsetScan *scan)
{
	catalog_scan_end(&scan->rows);
}

/* Insert a row, and set its id.  The writer is one for offsets_table. */
void
offsets_write(CatalogWriter *writer, StoredOffset *offset)
{
	Datum values[COLUMNS];
	bool nulls[COLUMNS] = {0};

	offset->id = pg_prng_int64(&pg_global_prng_state);

	values[COL_RUN_ID] = Int64GetDatum(offset->run_id);
	values[COL_PARTITION] = Int64GetDatum(offset->partition);
	values[COL_USED] = Int64GetDatum(offset->used);
	values[COL_ID] = Int64GetDatum(offset->id);
	values[COL_DRAWN] = BoolGetDatum(offset->drawn);
	catalog_write(writer, values, nulls);
}

void
offsets_insert(StoredOffset *offset)
{
	CatalogWriter writer = {.table = &offsets_table};

	offsets_write(&writer, offset);
	catalog_write_end(&writer);
}

/* Insert the offset that takes a reservation's place. */
StoredOffset
offsets_insert_for(const Reservation *reservation)
{
	StoredOffset offset = {.run_id = reservation->run_id,
						   .partition = reservation->partition,
						   .used = reservation->used,
						   .drawn = true};

	offsets_insert(&offset);
	return offset;
}

/*
 * Delete the rows made needless by one that this transaction inserted.
 *
 * Under an old snapshot, such as a dump's, deleted rows pile up below the live
 * ones.  So go down from the keeper, and give up after passing a few.  What is
 * missed goes once they are dead.
 */
void
offsets_prune(const StoredOffset *keeper)
{
	ScanKeyData keys[3];
	CatalogScan scan;
	HeapTuple row;
	int passed = 0;

	catalog_int8_key(&keys[0], COL_RUN_ID + 1, BTEqualStrategyNumber, keeper->run_id);
	catalog_int8_key(&keys[1], COL_PARTITION + 1, BTEqualStrategyNumber,
					 keeper->partition);
	catalog_int8_key(&keys[2], COL_USED + 1, BTLessEqualStrategyNumber, keeper->used);
	catalog_scan_begin(&scan, &offsets_table, RowExclusiveLock, lengthof(keys), keys);

	while (passed < PRUNE_PATIENCE &&
		   (row = catalog_scan_any(&scan, BackwardScanDirection)) != NULL)
	{
		StoredOffset other = offsets_from_row(row, RelationGetDescr(scan.table));

		if (!catalog_scan_is_visible(&scan))
			passed++;
		else if (other.id != keeper->id && (keeper->drawn || !other.drawn))
			catalog_scan_delete(&scan, row);
	}
	catalog_scan_end(&scan);
}

/* The caller holds RangesLock, and is ending the run. */
void
offsets_delete_run(int64 run_id)
{
	catalog_delete_rows(&offsets_table, run_id);
}
