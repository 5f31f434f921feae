/*
 * reservations.h
 *		The rows of skgen_catalog.reservations.
 */
#ifndef SKGEN_RESERVATIONS_H
#define SKGEN_RESERVATIONS_H

#include "access/relscan.h"

#include "catalog/tables.h"

/* Says that the first "used" keys of a partition may have been handed out. */
typedef struct Reservation
{
	int64 run_id;
	int64 partition;
	int64 used;
} Reservation;

/* It must not be moved once begun. */
typedef struct ReservationScan
{
	Relation table;
	TableScanDesc rows;
	HeapTuple row;
	BlockNumber table_pages;
	SnapshotData undead;
} ReservationScan;

extern Oid reservations_relid(void);
extern Relation reservations_open(LOCKMODE mode);
extern bool reservations_are_rewritten(Relation table);
extern Reservation reservations_from_row(HeapTuple row, TupleDesc columns);
extern bool reservations_insert(const Reservation *reservation, BlockNumber *page);

extern void reservations_begin_reading(ReservationScan *scan, Relation table);
extern void reservations_begin_deleting(ReservationScan *scan, BlockNumber first_page,
										BlockNumber pages);
extern bool reservations_next(ReservationScan *scan, Reservation *reservation);
extern bool reservations_writer_is_open(const ReservationScan *scan);
extern bool reservations_delete(ReservationScan *scan);
extern void reservations_end(ReservationScan *scan);

#endif /* SKGEN_RESERVATIONS_H */
