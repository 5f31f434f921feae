/*
 * reach.c
 *		Finds the key up to which a partition will never draw again.
 *
 * The counter alone does not say.  After an advance that is rolled back, it is
 * ahead of every stored offset, and an eviction or a crash takes it back.  Nor
 * do the offsets alone, which run a block ahead of a loaded counter.  So the
 * lower of the two counts.
 */
#include "postgres.h"

#include "catalog/offsets.h"
#include "draw/claims.h"
#include "draw/reserved.h"
#include "horizon/reach.h"

static bool
peek(const Keyspace *keyspace, int64 partition, CounterMarks *marks)
{
	RunKey run = claims_run_key(keyspace->run_id);

	if (!counters_peek_marks(&run, partition, marks))
		return false;
	marks->used = Min(marks->used, keyspace_range(keyspace, partition).capacity);
	return true;
}

/* A cached keyspace can lag behind the commit that ended its run. */
static bool
run_has_ended(const Keyspace *keyspace)
{
	Keyspace latest;

	return keyspace_read_row(keyspace->name, &latest) &&
		   latest.run_id != keyspace->run_id;
}

/*
 * Where a counter would be loaded, at least.  An offset that is newer than the
 * snapshot may have come with a restore, whose rows have no notes in the ledger.
 * An ended run's reservations reach into the next run.
 */
static int64
stored_reach(const Keyspace *keyspace, int64 partition, Snapshot snapshot)
{
	int64 reserved = reserved_largest(keyspace->run_id, partition);
	int64 committed = offsets_largest_visible(keyspace->run_id, partition, snapshot);

	return reserved > committed && !run_has_ended(keyspace) ? reserved : committed;
}

/* The last key that the partition has used, or the one before its first. */
int64
reach_of(const Keyspace *keyspace, int64 partition, Snapshot snapshot)
{
	KeyRange range = keyspace_range(keyspace, partition);
	CounterMarks marks;
	int64 used;

	if (peek(keyspace, partition, &marks) &&
		marks.used <= Max(marks.reserved, marks.committed))
		return range.first_key - 1 + marks.used;

	used = stored_reach(keyspace, partition, snapshot);

	/* Look again: whoever has loaded the counter since may have reserved a block. */
	if (peek(keyspace, partition, &marks))
		used = Min(marks.used, Max(used, Max(marks.reserved, marks.committed)));
	return range.first_key - 1 + Min(used, range.capacity);
}

/*
 * See that an offset up to this key commits with the transaction, or did before.
 * Keys that were rolled back may have only a reservation, which a subscriber
 * does not get.  After a cutover it would draw them again, behind a consumer.
 */
void
reach_commit(const Keyspace *keyspace, int64 partition, int64 key)
{
	StoredOffset offset = {.run_id = keyspace->run_id,
						   .partition = partition,
						   .used =
							   key - keyspace_range(keyspace, partition).first_key + 1,
						   .drawn = true};
	CounterMarks marks;

	if ((peek(keyspace, partition, &marks) && offset.used <= marks.committed) ||
		offset.used <= offsets_largest_visible(keyspace->run_id, partition, NULL))
		return;

	offsets_insert(&offset);
	offsets_prune(&offset);
}
