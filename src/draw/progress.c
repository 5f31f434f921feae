/*
 * progress.c
 *		Tells how far the partitions of a run have got.
 *
 * A loaded counter knows exactly; otherwise the stored rows say where the
 * partition will go on from.  Nothing is loaded here: on a standby, a counter
 * would fall behind its offsets and repeat keys after promotion.
 *
 * A partition counts as used if it has an offset or a reservation, or if this
 * transaction will write an offset at commit.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "catalog/offsets.h"
#include "draw/claims.h"
#include "draw/progress.h"
#include "draw/reserved.h"

struct ProgressScan
{
	Layout layout;
	RunKey run;
	bool with_unused;
	uint64 next_partition; /* unsigned, so that it can pass the last */
	uint64 last_partition;

	OffsetScan offsets;
	bool has_stored;
	StoredOffset stored; /* the first not yet passed */

	ReservationSet others; /* the partitions that may be used without an offset */
	size_t next_other;
};

static Progress
measure(const Layout *layout, const RunKey *run, int64 partition, int64 stored)
{
	Progress progress = {.partition = partition, .used = stored};
	CounterMarks marks;

	layout_range(layout, partition, &progress.range);
	if (counters_peek_marks(run, partition, &marks))
		progress.used = marks.used;
	progress.used = Min(progress.used, progress.range.capacity);
	return progress;
}

/* The reserved partitions and this transaction's own, in order. */
static ReservationSet
reserved_or_claimed(int64 run_id, int64 first_partition, int64 last_partition)
{
	ReservationSet set = reserved_between(run_id, first_partition, last_partition);
	bool just_one = first_partition == last_partition;
	const Claim *claim =
		just_one ? claims_find(run_id, first_partition) : claims_list(run_id);

	for (; claim != NULL; claim = just_one ? NULL : claim->next)
		if (claim->needed > 0 && claim->partition >= first_partition &&
			claim->partition <= last_partition)
			reservation_set_add(&set,
								(Reservation){run_id, claim->partition, claim->needed});
	reservation_set_sort(&set);
	return set;
}

/* Go through the keyspace's partitions between two bounds, in order. */
ProgressScan *
progress_begin(const Keyspace *keyspace, int64 first_partition, int64 last_partition,
			   bool with_unused)
{
	ProgressScan *scan = palloc0(sizeof(ProgressScan));
	int64 last_in_layout = layout_last_partition(&keyspace->layout);

	first_partition = Max(first_partition, keyspace->layout.first_partition);
	last_partition = Min(last_partition, last_in_layout);

	scan->layout = keyspace->layout;
	scan->run = claims_run_key(keyspace->run_id);
	scan->with_unused = with_unused;
	scan->next_partition = first_partition <= last_partition ? first_partition : 1;
	scan->last_partition = first_partition <= last_partition ? last_partition : 0;

	scan->others =
		reserved_or_claimed(keyspace->run_id, first_partition, last_partition);
	offsets_scan_begin(&scan->offsets, keyspace->run_id, first_partition,
					   last_partition);
	scan->has_stored = offsets_scan_next(&scan->offsets, &scan->stored);
	return scan;
}

bool
progress_next(ProgressScan *scan, Progress *progress)
{
	uint64 next_stored =
		scan->has_stored ? (uint64) scan->stored.partition : PG_UINT64_MAX;
	uint64 next_other = scan->next_other < scan->others.count
							? (uint64) scan->others.items[scan->next_other].partition
							: PG_UINT64_MAX;
	uint64 partition =
		scan->with_unused ? scan->next_partition++ : Min(next_stored, next_other);
	int64 stored = 0;

	CHECK_FOR_INTERRUPTS();
	if (partition > scan->last_partition)
		return false;

	if (next_other == partition)
		stored = scan->others.items[scan->next_other++].used;
	if (next_stored == partition)
	{
		stored = Max(stored, scan->stored.used);
		scan->has_stored = offsets_scan_next(&scan->offsets, &scan->stored);
	}
	*progress = measure(&scan->layout, &scan->run, (int64) partition, stored);
	return true;
}

void
progress_end(ProgressScan *scan)
{
	offsets_scan_end(&scan->offsets);
	reservation_set_free(&scan->others);
	pfree(scan);
}

/* The current run as if it ended now.  With no keys, its offset is its start. */
EndedRun
progress_of_run(const Keyspace *keyspace)
{
	const Layout *layout = &keyspace->layout;
	int64 last_partition = layout_last_partition(layout);
	RunKey run = claims_run_key(keyspace->run_id);
	ReservationSet others =
		reserved_or_claimed(run.run_id, layout->first_partition, last_partition);
	StoredOffset top = {.partition = -1};
	EndedRun ended = {.run = keyspace->run,
					  .started_at = keyspace->started_at,
					  .starting_value = layout->starting_value,
					  .partition_size = layout->partition_size,
					  .last_offset = layout->starting_value};

	offsets_last(keyspace->run_id, layout->first_partition, last_partition, &top);
	if (others.count > 0)
	{
		const Reservation *last = &others.items[others.count - 1];

		if (last->partition > top.partition ||
			(last->partition == top.partition && last->used > top.used))
			top = (StoredOffset){.partition = last->partition, .used = last->used};
	}
	reservation_set_free(&others);

	if (top.partition >= 0)
	{
		Progress progress = measure(layout, &run, top.partition, top.used);

		ended.has_keys = true;
		ended.last_offset = progress.range.first_key + (Max(progress.used, 1) - 1);
	}
	return ended;
}

/* Was a key ever drawn in the current run, even by a transaction that rolled back? */
bool
progress_shows_draws(const Keyspace *keyspace)
{
	for (const Claim *claim = claims_list(keyspace->run_id); claim; claim = claim->next)
		if (claim->drawn)
			return true;
	return reserved_between(keyspace->run_id, 0, PG_INT64_MAX).count > 0 ||
		   offsets_show_draws(keyspace->run_id);
}
