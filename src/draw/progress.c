/*
 * progress.c
 *		Tells how far the partitions of a run have got.
 *
 * A loaded counter knows exactly; otherwise the stored offset says where the
 * partition will go on from.  Nothing is loaded here: on a standby, a counter
 * would fall behind its offsets and repeat keys after promotion.
 *
 * A partition counts as used if it has an offset, or if this transaction will
 * write one at commit.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "catalog/offsets.h"
#include "draw/claims.h"
#include "draw/progress.h"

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

	List *claims; /* this transaction's, by falling partition */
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

static int
by_falling_partition(const ListCell *a, const ListCell *b)
{
	int64 partition_a = ((const Claim *) lfirst(a))->partition;
	int64 partition_b = ((const Claim *) lfirst(b))->partition;

	return (partition_a < partition_b) - (partition_a > partition_b);
}

static List *
own_claims(int64 run_id, int64 first_partition, int64 last_partition)
{
	List *claims = NIL;

	if (first_partition == last_partition)
	{
		const Claim *claim = claims_find(run_id, first_partition);

		return claim != NULL && claim->needed > 0
				   ? list_make1(unconstify(Claim *, claim))
				   : NIL;
	}

	for (const Claim *claim = claims_list(run_id); claim != NULL; claim = claim->next)
		if (claim->needed > 0 && claim->partition >= first_partition &&
			claim->partition <= last_partition)
			claims = lappend(claims, unconstify(Claim *, claim));
	list_sort(claims, by_falling_partition);
	return claims;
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

	offsets_scan_begin(&scan->offsets, keyspace->run_id, first_partition,
					   last_partition);
	scan->has_stored = offsets_scan_next(&scan->offsets, &scan->stored);
	if (!with_unused)
		scan->claims = own_claims(keyspace->run_id, first_partition, last_partition);
	return scan;
}

/* The lower of the next stored and the next claimed partition. */
static uint64
next_used_partition(ProgressScan *scan)
{
	uint64 partition =
		scan->has_stored ? (uint64) scan->stored.partition : PG_UINT64_MAX;

	if (scan->claims != NIL &&
		(uint64) ((Claim *) llast(scan->claims))->partition <= partition)
	{
		partition = ((Claim *) llast(scan->claims))->partition;
		scan->claims = list_delete_last(scan->claims);
	}
	return partition;
}

bool
progress_next(ProgressScan *scan, Progress *progress)
{
	uint64 partition =
		scan->with_unused ? scan->next_partition++ : next_used_partition(scan);
	int64 stored = 0;

	CHECK_FOR_INTERRUPTS();
	if (partition > scan->last_partition)
		return false;

	if (scan->has_stored && (uint64) scan->stored.partition == partition)
	{
		stored = scan->stored.used;
		scan->has_stored = offsets_scan_next(&scan->offsets, &scan->stored);
	}
	*progress = measure(&scan->layout, &scan->run, (int64) partition, stored);
	return true;
}

void
progress_end(ProgressScan *scan)
{
	offsets_scan_end(&scan->offsets);
	list_free(scan->claims);
	pfree(scan);
}

/* The current run as if it ended now.  With no keys, its offset is its start. */
EndedRun
progress_of_run(const Keyspace *keyspace)
{
	const Layout *layout = &keyspace->layout;
	int64 last_partition = layout_last_partition(layout);
	RunKey run = claims_run_key(keyspace->run_id);
	StoredOffset top = {.partition = -1};
	EndedRun ended = {.run = keyspace->run,
					  .started_at = keyspace->started_at,
					  .starting_value = layout->starting_value,
					  .last_offset = layout->starting_value};

	offsets_last(keyspace->run_id, layout->first_partition, last_partition, &top);
	for (const Claim *claim = claims_list(run.run_id); claim != NULL;
		 claim = claim->next)
		if (claim->needed > 0 && claim->partition > top.partition &&
			claim->partition <= last_partition)
			top = (StoredOffset){.partition = claim->partition, .used = claim->needed};

	if (top.partition >= 0)
	{
		Progress progress = measure(layout, &run, top.partition, top.used);

		ended.has_keys = true;
		ended.last_offset = progress.range.first_key + (Max(progress.used, 1) - 1);
	}
	return ended;
}
