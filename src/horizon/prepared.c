/*
 * prepared.c
 *		Keeps the notes of prepared transactions, which outlive shared memory.
 *
 * A transaction that is being prepared inserts its notes into a table, and
 * deletes them again.  No query ever sees such a row, so no dump has it.  But
 * it survives a restart and reaches a standby, and it does not turn dead until
 * the transaction has rolled back or every snapshot sees its commit.  That is
 * just as long as the note is needed, and VACUUM does the rest.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/twophase.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"

#include "catalog/tables.h"
#include "horizon/prepared.h"
#include "horizon/snapshots.h"

enum
{
	COL_XID,
	COL_NUMBER,
	COL_TAG,
	COL_KEY,
	COLUMNS
};

static const Oid column_types[] = {INT8OID, INT8OID, INT8OID, INT8OID};
static CatalogTable prepared_draws = CATALOG_TABLE("prepared_draws", column_types);

static int64
own_xid(void)
{
	return (int64) U64FromFullTransactionId(GetTopFullTransactionId());
}

/* A subscriber has no use for the row, whose ids mean something else there. */
static void
insert_note(Note note)
{
	static int64 number;
	Datum values[COLUMNS] = {
		[COL_XID] = Int64GetDatum(own_xid()),
		[COL_NUMBER] = Int64GetDatum(++number),
		[COL_TAG] = Int64GetDatum((int64) note.tag),
		[COL_KEY] = Int64GetDatum(note.key),
	};
	bool nulls[COLUMNS] = {0};
	CatalogWriter writer = {.table = &prepared_draws,
							.options = HEAP_INSERT_NO_LOGICAL};

	catalog_write(&writer, values, nulls);
	catalog_write_end(&writer);
}

static void
delete_own_notes(void)
{
	CommandCounterIncrement();
	catalog_delete_rows(&prepared_draws, own_xid());
}

/* Store all that the transaction has in the ledger. */
void
prepared_store_notes(void)
{
	/* It may have dropped the extension. */
	if (!OidIsValid(get_extension_oid("skgen", true)))
		return;

	ledger_visit_own(insert_note);
	delete_own_notes();
}

/* Store a note that came after the others. */
void
prepared_store_note(Note note)
{
	insert_note(note);
	delete_own_notes();
}

/* The lowest xid above "after" that the snapshot does not see as ended. */
static uint64
next_unseen(Snapshot snapshot, uint64 xmax, uint64 after)
{
	uint64 next = xmax;

	for (uint32 n = 0; n < snapshot->xcnt; n++)
	{
		uint64 running = snapshot_running_xid(snapshot, xmax, n);

		if (running > after)
			next = Min(next, running);
	}
	return next;
}

/*
 * Visit the notes of transactions that were prepared, and that the snapshot sees
 * as running.  Returns whether there were any.
 *
 * Under some other, old snapshot the rows of committed transactions pile up.  So
 * on meeting one, skip to the next xid that can matter.
 */
bool
prepared_visit_unseen(const LedgerSearch *search, Snapshot snapshot)
{
	uint64 xmax;
	uint64 xid = 0;
	bool any = false;
	HeapTuple row;

	if (max_prepared_xacts == 0)
		return false;

	xmax = snapshot_full_xmax(snapshot);
	do
	{
		ScanKeyData key;
		CatalogScan scan;

		xid = next_unseen(snapshot, xmax, xid);
		catalog_int8_key(&key, COL_XID + 1, BTGreaterEqualStrategyNumber, (int64) xid);
		catalog_scan_begin(&scan, &prepared_draws, AccessShareLock, 1, &key);
		while ((row = catalog_scan_any(&scan, ForwardScanDirection)) != NULL)
		{
			TupleDesc columns = RelationGetDescr(scan.table);

			xid = catalog_int8_column(row, columns, COL_XID + 1);
			if (snapshot_sees_end(snapshot, xmax, xid))
				break;
			any |= ledger_visit_note(
				search, (Note){catalog_int8_column(row, columns, COL_TAG + 1),
							   catalog_int8_column(row, columns, COL_KEY + 1)});
		}
		catalog_scan_end(&scan);
	} while (row != NULL);
	return any;
}
