/*
 * offsets.h
 *		The rows of skgen_catalog.offsets.
 */
#ifndef SKGEN_OFFSETS_H
#define SKGEN_OFFSETS_H

#include "catalog/reservations.h"

/* Says that no more than the first "used" keys of a partition are taken. */
typedef struct StoredOffset
{
	int64 run_id;
	int64 partition;
	int64 used;
	int64 id;	/* random, so that no two writers conflict */
	bool drawn; /* false if the partition was only moved forward */
} StoredOffset;

/* Yields the largest offset of each partition that has one, in partition order. */
typedef struct OffsetScan
{
	CatalogScan rows;
	bool has_pending;
	StoredOffset pending;
} OffsetScan;

extern CatalogTable offsets_table;

static inline Oid
offsets_relid(void)
{
	return catalog_relid(&offsets_table);
}

extern StoredOffset offsets_from_row(HeapTuple row, TupleDesc columns);
extern bool offsets_last(int64 run_id, int64 first_partition, int64 last_partition,
						 StoredOffset *last);
extern int64 offsets_largest_visible(int64 run_id, int64 partition, Snapshot snapshot);
extern bool offsets_show_draws(int64 run_id);

extern void offsets_scan_begin(OffsetScan *scan, int64 run_id, int64 first_partition,
							   int64 last_partition);
extern bool offsets_scan_next(OffsetScan *scan, StoredOffset *largest);
extern void offsets_scan_end(OffsetScan *scan);

extern void offsets_write(CatalogWriter *writer, StoredOffset *offset);
extern void offsets_insert(StoredOffset *offset);
extern StoredOffset offsets_insert_for(const Reservation *reservation);
extern void offsets_prune(const StoredOffset *keeper);
extern void offsets_delete_run(int64 run_id);

#endif /* SKGEN_OFFSETS_H */
