/*
 * sweep.c
 *		Deletes reservations as a transaction ends, so that their table stays small.
 *
 * A transaction sweeps the pages that it wrote to.  If it rolls back, it leaves
 * them to those that commit an offset of the same run, which each take on a few.
 *
 * Safety does not depend on which pages are swept.  Each row is checked as it is
 * deleted, and gets an offset of its own unless the transaction has one as large.
 */
#include "postgres.h"

#include "draw/reserved.h"
#include "draw/sweep.h"

/* At about 150 rows a page, this adds some milliseconds to a commit at worst. */
#define PAGES_TAKEN_ON 4

/* The transaction has put a reservation on this page. */
void
sweep_note_page(RunClaims *run, BlockNumber page)
{
	MemoryContext caller;

	if (run->pages != NIL && llast_oid(run->pages) == page)
		return;

	run->lowest_page = Min(run->lowest_page, page);
	caller = MemoryContextSwitchTo(claims_context);
	run->pages = lappend_oid(run->pages, page);
	MemoryContextSwitchTo(caller);
}

static bool
has_own_offset(const Reservation *reservation)
{
	const Claim *claim = claims_find(reservation->run_id, reservation->partition);

	return claim != NULL && claim_written(claim) >= reservation->used &&
		   claim->written_drawn;
}

static void
replace_with_offsets(ReservationSet *deleted)
{
	reservation_set_sort(deleted);
	for (size_t i = 0; i < deleted->count; i++)
	{
		StoredOffset offset = offsets_insert_for(&deleted->items[i]);

		offsets_prune(&offset);
	}
	reservation_set_free(deleted);
}

/* Sweep a run's rows in a scan, and end it.  False if there was none to delete. */
static bool
sweep_scan(const RunClaims *run, ReservationScan *scan)
{
	ReservationSet uncovered = {0};
	Reservation reservation;
	bool found = false;

	while (reservations_next(scan, &reservation))
		if (reservation.run_id == run->key.run_id &&
			!reservations_writer_is_open(scan) && reservations_delete(scan))
		{
			found = true;
			if (!has_own_offset(&reservation))
				reservation_set_add(&uncovered, reservation);
		}
	reservations_end(scan);

	replace_with_offsets(&uncovered);
	return found;
}

static void
sweep_own_pages(RunClaims *run)
{
	bool found = run->pages == NIL;
	ReservationScan scan;
	ListCell *cell;

	foreach (cell, run->pages)
	{
		reservations_begin_deleting(&scan, lfirst_oid(cell), 1);
		found |= sweep_scan(run, &scan);
	}
	list_free(run->pages);
	run->pages = NIL;

	/* VACUUM FULL has moved the rows. */
	if (!found)
		counters_leave_pages(run->shared, 0);
}

static void
sweep_left_pages(RunClaims *run)
{
	BlockNumber first = counters_take_pages(run->shared, PAGES_TAKEN_ON);
	ReservationScan scan;

	if (first == InvalidBlockNumber)
		return;

	run->lowest_page = Min(run->lowest_page, first);
	reservations_begin_deleting(&scan, first, PAGES_TAKEN_ON);
	if (first + PAGES_TAKEN_ON >= scan.table_pages)
		counters_end_pass(run->shared, first + PAGES_TAKEN_ON);
	sweep_scan(run, &scan);
}

/* Call after writing offsets, since the commit then has to be flushed anyway. */
void
sweep_run(RunClaims *run)
{
	sweep_own_pages(run);
	if (!run->is_new)
		sweep_left_pages(run);
	run->wrote_offset = false;
}

/* Delete the reservations of all the runs that are marked as ended. */
void
sweep_ended_runs(void)
{
	ReservationScan scan;
	Reservation reservation;

	reservations_begin_deleting(&scan, 0, MaxBlockNumber);
	while (reservations_next(&scan, &reservation))
	{
		const RunClaims *run = claims_find_run(reservation.run_id);

		if (run != NULL && run->has_ended)
			reservations_delete(&scan);
	}
	reservations_end(&scan);
}

/* The transaction's deletes are undone, or may yet be. */
void
sweep_leave_to_others(const RunClaims *run)
{
	if (run->shared != NULL)
		counters_leave_pages(run->shared, run->lowest_page);
}
