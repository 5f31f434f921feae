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

#include "access/table.h"
#include "catalog/pg_publication.h"

#include "catalog/offsets.h"
#include "draw/claims.h"
#include "draw/reserved.h"
#include "horizon/ledger.h"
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

/*
 * How many keys a partition has used for good.  An offset that is newer than the
 * snapshot may have come with a restore, whose rows have no notes in the ledger.
 */
static int64
keys_reached(const Keyspace *keyspace, int64 partition, Snapshot snapshot,
			 bool with_reservations)
{
	CounterMarks marks;
	int64 reserved;
	int64 stored;

	if (peek(keyspace, partition, &marks) &&
		marks.used <= Max(marks.committed, with_reservations ? marks.reserved : 0))
		return marks.used;

	reserved = with_reservations ? reserved_largest(keyspace->run_id, partition) : 0;
	stored = offsets_largest_visible(keyspace->run_id, partition, snapshot);
	stored = Max(stored, reserved);

	/* Look again: whoever has loaded the counter since may have reserved a block. */
	if (!peek(keyspace, partition, &marks))
		return stored;
	return Min(marks.used, with_reservations ? Max(stored, marks.reserved) : stored);
}

static int64
nth_key(const Keyspace *keyspace, int64 partition, int64 used)
{
	KeyRange range = keyspace_range(keyspace, partition);

	return range.first_key - 1 + Min(used, range.capacity);
}

/*
 * The last key that the partition has used, or the one before its first.
 * A NULL snapshot means now.
 */
int64
reach_of(const Keyspace *keyspace, int64 partition, Snapshot snapshot)
{
	return nth_key(keyspace, partition,
				   keys_reached(keyspace, partition, snapshot, true));
}

static bool
offsets_are_published(void)
{
	Relation table = table_open(offsets_relid(), AccessShareLock);
	PublicationDesc publications;

	RelationBuildPublicationDesc(table, &publications);
	table_close(table, AccessShareLock);
	return publications.pubactions.pubinsert;
}

/*
 * The same for a caller that writes nothing, and may keep the answer elsewhere.
 * A crash must not take it back, nor a cutover: a subscriber gets no
 * reservations, and so draws rolled-back keys again.
 */
int64
reach_to_keep(const Keyspace *keyspace, int64 partition, Snapshot snapshot)
{
	int64 used = keys_reached(keyspace, partition, snapshot, !offsets_are_published());

	ledger_flush();
	return nth_key(keyspace, partition, used);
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
