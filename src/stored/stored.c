/*
 * stored.c
 *		Keeps draws away from the keys that tables hold.
 *
 * A key check tells of each key as it is stored (note_key.c).  Here are the other
 * moments at which we look, and the test of each block of keys before it is drawn.
 */
#include "postgres.h"

#include "catalog/listeners.h"
#include "stored/far_keys.h"
#include "stored/fences.h"
#include "stored/key_scan.h"
#include "stored/key_values.h"
#include "stored/stored.h"
#include "stored/strays.h"
#include "stored/sync.h"

static bool
may_have_cycled(const Keyspace *keyspace)
{
	return keyspace->cycle && keyspace->run > 1;
}

static bool
was_reset(const Keyspace *keyspace)
{
	return keyspace->run == 1 && keyspace->previous_run_id != 0;
}

/*
 * Before the first draw since a counter was loaded, probe each index that starts
 * with a column of the keyspace.  Rows can have come without their offsets, as
 * from a publication that lacks the catalog.  To probe at the load itself would
 * miss those that come between a sync and the cutover.
 */
static void
probe_columns(const Keyspace *keyspace, Claim *claim)
{
	int64 below = claim->range.first_key - 1;
	List *columns;
	ListCell *cell;

	if (likely(counter_reserved(claim->counter) > 0) || may_have_cycled(keyspace) ||
		(was_reset(keyspace) && counter_used(claim->counter) == 0))
		return;

	columns = key_columns_to_probe(keyspace);
	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);
		int64 before_tail = tail_of(claim->range, type_ceiling(column->type)).after;
		int64 used = counter_used(claim->counter);
		int64 highest = below + before_tail;

		if (used < before_tail &&
			key_scan_highest(column, below + used, &highest, NULL))
			counter_raise_used(claim->counter, highest - below);
	}
	list_free_deep(columns);
}

static int64
vet_keys(const Keyspace *keyspace, const RunKey *run, Claim *claim, int64 used_before)
{
	int64 clear;
	int64 lowest;
	int64 highest;

	if (unlikely(far_keys_settle_for_draw(keyspace, claim, used_before)))
		return used_before;

	clear = strays_step_over(keyspace, claim, used_before);
	if (likely(!fence_find(run, claim->partition, &lowest, &highest)) ||
		highest <= used_before)
		return clear;

	if (claim->needed >= lowest)
		counter_raise_used(claim->counter, highest);
	return Min(clear, lowest - 1);
}

/* The next run starts above the last offset, which must be past the stored keys. */
static void
before_run_ends(const Keyspace *keyspace)
{
	far_keys_settle_all();
}

/* Or keys that were stored before a reset would move the keyspace after it. */
static void
before_change(const char *name, const char *action)
{
	far_keys_settle_all();

	/* And the last key drawn may be free again. */
	draw_last.keyspace = NULL;
}

/* Strays are above the last offset, and need not be in a tail of the new run. */
static void
after_change(const Keyspace *before, const Keyspace *after)
{
	if (before != NULL && after != NULL && after->run == before->run + 1 &&
		after->layout.starting_value >= before->layout.starting_value &&
		!may_have_cycled(after) && claims_on_run(after)->is_new)
		sync_new_ranges(after);
}

void
stored_init(void)
{
	static const KeyspaceListener listener = {.changing = before_change,
											  .changed = after_change,
											  .ranges_added = sync_new_ranges,
											  .run_ending = before_run_ends,
											  .drawing = probe_columns,
											  .vetting = vet_keys};

	far_keys_init();
	keyspace_listen(&listener);
}
