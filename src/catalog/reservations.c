/*
 * reservations.c
 *		Reads and writes the rows of skgen_catalog.reservations.
 *
 * A reservation is an offset written ahead of the keys, which no rollback undoes:
 * its row is frozen from the start.  Such a row is visible before an index entry
 * could be made, and to snapshots older than itself, which breaks amcheck and
 * concurrent index builds.  Hence a table of its own, with no index.
 *
 * Deletes are ordinary ones, made by a transaction that inserts an offset as
 * large.  Subscribers get only that offset: inserts here are not decoded, and
 * deletes carry no key.
 */
#include "postgres.h"

#include "access/generic_xlog.h"
#include "access/heapam.h"
#include "access/hio.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_type.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/procarray.h"
#include "utils/snapmgr.h"

#include "catalog/reservations.h"
#include "compat.h"

enum
{
	COL_RUN_ID,
	COL_PARTITION,
	COL_USED,
	COLUMNS
};

static const Oid column_types[COLUMNS] = {INT8OID, INT8OID, INT8OID};
static CatalogTable reservations_table = CATALOG_TABLE("reservations", column_types);

pg_attribute_hot Oid
reservations_relid(void)
{
	return catalog_relid(&reservations_table);
}

Relation
reservations_open(LOCKMODE mode)
{
	return catalog_open(&reservations_table, mode);
}

Reservation
reservations_from_row(HeapTuple row, TupleDesc columns)
{
	return (Reservation){
		.run_id = catalog_int8_column(row, columns, COL_RUN_ID + 1),
		.partition = catalog_int8_column(row, columns, COL_PARTITION + 1),
		.used = catalog_int8_column(row, columns, COL_USED + 1),
	};
}

/*
 * An empty page may be new, with its initialization not in WAL.  And a check of
 * generic records would take a standby's different hint bits for damage.
 */
static bool
needs_full_image(Buffer buffer)
{
	return PageGetMaxOffsetNumber(BufferGetPage(buffer)) == 0 ||
		   wal_consistency_checking[RM_GENERIC_ID];
}

/*
 * heap_insert() needs a transaction id even for a frozen row, and a parallel query
 * cannot get one.  A generic WAL record needs none, but is several times slower.
 * The page's all-visible and all-frozen bits stay true with such a row on it.
 */
static void
insert_without_xid(Relation table, HeapTuple row)
{
	Buffer map = InvalidBuffer;
	Buffer buffer = buffer_with_room(table, row->t_len, &map);
	GenericXLogState *record = GenericXLogStart(table);
	Page page;
	OffsetNumber slot;

	row->t_data->t_infomask &= ~HEAP_XACT_MASK;
	row->t_data->t_infomask2 &= ~HEAP2_XACT_MASK;
	row->t_data->t_infomask |= HEAP_XMAX_INVALID;
	HeapTupleHeaderSetXmin(row->t_data, FrozenTransactionId);
	HeapTupleHeaderSetXminFrozen(row->t_data);
	HeapTupleHeaderSetCmin(row->t_data, FirstCommandId);
	HeapTupleHeaderSetXmax(row->t_data, InvalidTransactionId);

	page = GenericXLogRegisterBuffer(
		record, buffer, needs_full_image(buffer) ? GENERIC_XLOG_FULL_IMAGE : 0);
	slot = PageAddItem(page, (Item) row->t_data, row->t_len, InvalidOffsetNumber, false,
					   true);
	if (slot == InvalidOffsetNumber)
		elog(ERROR, "could not add a reservation to its page");
	ItemPointerSet(&row->t_self, BufferGetBlockNumber(buffer), slot);
	((HeapTupleHeader) PageGetItem(page, PageGetItemId(page, slot)))->t_ctid =
		row->t_self;
	GenericXLogFinish(record);

	UnlockReleaseBuffer(buffer);
	if (BufferIsValid(map))
		ReleaseBuffer(map);
	pgstat_count_heap_insert(table, 1);
}

/* Would a rollback discard the table's file, which is then this transaction's own? */
bool
reservations_are_rewritten(Relation table)
{
	return table->rd_createSubid != InvalidSubTransactionId ||
		   table->rd_firstRelfilelocatorSubid != InvalidSubTransactionId;
}

/*
 * Insert a row that outlives a rollback, and tell its page.  False if none could.
 * The row is nobody's once it is there, so no lock is kept for it.
 */
bool
reservations_insert(const Reservation *reservation, BlockNumber *page)
{
	Relation table = reservations_open(RowExclusiveLock);
	bool lasting = !reservations_are_rewritten(table);

	if (lasting)
	{
		Datum values[COLUMNS] = {
			[COL_RUN_ID] = Int64GetDatum(reservation->run_id),
			[COL_PARTITION] = Int64GetDatum(reservation->partition),
			[COL_USED] = Int64GetDatum(reservation->used),
		};
		bool nulls[COLUMNS] = {0};
		HeapTuple row = heap_form_tuple(RelationGetDescr(table), values, nulls);

		if (IsInParallelMode() && !TransactionIdIsValid(GetCurrentTransactionIdIfAny()))
			insert_without_xid(table, row);
		else
			heap_insert(table, row, FirstCommandId,
						HEAP_INSERT_FROZEN | HEAP_INSERT_NO_LOGICAL, NULL);
		*page = ItemPointerGetBlockNumber(&row->t_self);
		heap_freetuple(row);
	}
	table_close(table, RowExclusiveLock);
	return lasting;
}

static void
begin_scan(ReservationScan *scan, Snapshot snapshot)
{
	scan->rows = table_beginscan_strat(scan->table, snapshot, 0, NULL, true, false);
	scan->table_pages = ((HeapScanDesc) scan->rows)->rs_nblocks;
}

/*
 * Scan all rows, also those whose delete may yet be rolled back.  The table may be
 * that of the offsets, which starts with the same columns.
 */
void
reservations_begin_reading(ReservationScan *scan, Relation table)
{
	scan->table = table_open(RelationGetRelid(table), NoLock);
	InitNonVacuumableSnapshot(scan->undead, GlobalVisTestFor(scan->table));
	begin_scan(scan, &scan->undead);
}

/* Scan the live rows of some pages, as far as the table has those. */
void
reservations_begin_deleting(ReservationScan *scan, BlockNumber first_page,
							BlockNumber pages)
{
	scan->table = reservations_open(RowExclusiveLock);
	begin_scan(scan, SnapshotSelf);
	if (first_page < scan->table_pages)
		heap_setscanlimits(scan->rows, first_page,
						   Min(pages, scan->table_pages - first_page));
	else
		heap_setscanlimits(scan->rows, 0, 0);
}

bool
reservations_next(ReservationScan *scan, Reservation *reservation)
{
	scan->row = heap_getnext(scan->rows, ForwardScanDirection);
	if (scan->row != NULL)
		*reservation = reservations_from_row(scan->row, RelationGetDescr(scan->table));
	return scan->row != NULL;
}

/* Was the current row written by another transaction that is still open? */
bool
reservations_writer_is_open(const ReservationScan *scan)
{
	TransactionId writer = HeapTupleHeaderGetRawXmin(scan->row->t_data);

	return !TransactionIdIsCurrentTransactionId(writer) &&
		   TransactionIdIsInProgress(writer);
}

/* Delete the current row.  False if someone else is at it; never waits. */
bool
reservations_delete(ReservationScan *scan)
{
	TM_FailureData ignored;

	return heap_delete(scan->table, &scan->row->t_self, GetCurrentCommandId(true),
					   InvalidSnapshot, false, &ignored, false) == TM_Ok;
}

void
reservations_end(ReservationScan *scan)
{
	table_endscan(scan->rows);
	table_close(scan->table, NoLock);
}
