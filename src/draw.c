/*
 * draw.c
 *		Hands out keys.  Every function, trigger and strategy comes through here.
 *
 * A draw is one atomic step on the counter and one comparison.  Everything else
 * is checked once for each keyspace_generation.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "draw.h"
#include "local_partitions.h"
#include "rights.h"

void
drawer_open(Drawer *drawer, const char *name, Oid role)
{
	uint64 generation;

	rights_require_writable("draw from", name);

	*drawer = (Drawer){.role = role};
	drawer->keyspace = rights_lock_keyspace(name, role, RIGHT_DRAW, DrawLock);
	generation = keyspace_generation;
	drawer->run = claims_on_run(drawer->keyspace);
	drawer->generation = generation;
}

static Claim *
take_claim(Drawer *drawer, int64 partition)
{
	return claims_take(drawer->run, partition,
					   keyspace_range(drawer->keyspace, partition));
}

Claim *
draw_claim_anew(Drawer *drawer, int64 partition)
{
	KeyRange range = keyspace_range(drawer->keyspace, partition);
	Claim *claim;

	local_partitions_require(drawer->keyspace, partition);
	claim = claims_take(drawer->run, partition, range);
	claim->generation = drawer->generation;

	/* Not if key_bits could yet lengthen it, nor near the counter's flag bit. */
	claim->may_overshoot = range.capacity == drawer->keyspace->layout.partition_size &&
						   range.capacity <= (int64) (COUNTER_UNLOADED / 2);
	return claim;
}

static int64
keys_left(const Claim *claim)
{
	int64 used = (int64) pg_atomic_read_u64(&claim->counter->used);

	return Max(claim->range.capacity - used, 0);
}

static int
hint_at_more_keys(const Keyspace *keyspace, const Claim *claim)
{
	if (layout_is_fixed(&keyspace->layout))
		return errhint(
			"Draw from another partition, or add partitions with skgen_alter().");
	if (range_last_key(claim->range) < layout_ceiling(&keyspace->layout))
		return errhint(
			"Draw from another partition, or start a new run with skgen_new_run().");
	if (keyspace->layout.key_bits < 63)
		return errhint(
			"Widen the columns that hold the keys, then raise key_bits with skgen_alter().");
	return errhint("Draw from a lower partition.");
}

void
draw_report_exhausted(const Drawer *drawer, const Claim *claim, int64 count)
{
	const Keyspace *keyspace = drawer->keyspace;

	ereport(ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
			errmsg("not enough keys left in partition %lld of keyspace \"%s\"",
				   (long long) claim->partition, keyspace->name),
			errdetail("It ends at key %lld and has %lld left, for a request of %lld.",
					  (long long) range_last_key(claim->range),
					  (long long) keys_left(claim), (long long) count),
			hint_at_more_keys(keyspace, claim));
}

static pg_noinline void
prepare_turns(Drawer *drawer)
{
	const Keyspace *keyspace = drawer->keyspace;
	uint64 local = local_partitions_count(keyspace);
	uint64 turns = layout_is_fixed(&keyspace->layout) ? local : 1;
	int64 first = local_partitions_nth(keyspace, 0);
	int64 last = local_partitions_nth(keyspace, turns - 1);

	claims_shared_run(drawer->run);
	drawer->first_turn = (uint64) (last - first) == turns - 1 ? first : -1;
	drawer->turns = turns;
}

/*
 * Find the next partition in turn that has a key left, and draw that key unless
 * "key" is NULL.  In an open keyspace the turn never leaves the first partition.
 */
static pg_attribute_always_inline int64
take_turn(Drawer *drawer, int64 *key)
{
	uint64 skipped = 0;
	uint64 turn;

	if (unlikely(drawer->turns == 0))
		prepare_turns(drawer);

	if (!layout_is_fixed(&drawer->keyspace->layout))
	{
		if (key != NULL)
			*key = draw_keys(drawer, drawer->first_turn, 1);
		return drawer->first_turn;
	}

	turn = pg_atomic_fetch_add_u64(&drawer->run->shared->turn, 1);

	/* Dividing is slow, and needless unless someone else took a turn meanwhile. */
	if (unlikely(turn != drawer->next_turn))
		drawer->next_place = turn % drawer->turns;
	drawer->next_turn = turn;

	do
	{
		uint64 place = drawer->next_place;
		int64 partition = likely(drawer->first_turn >= 0)
							  ? drawer->first_turn + (int64) place
							  : local_partitions_nth(drawer->keyspace, place);
		Claim *claim = draw_claim(drawer, partition);

		drawer->next_turn++;
		drawer->next_place = place + 1 < drawer->turns ? place + 1 : 0;
		if (likely(key != NULL ? draw_from_claim(drawer, claim, 1, key)
							   : keys_left(claim) > 0))
		{
			/* Or this partition would get the full ones' turns as well. */
			if (unlikely(skipped > 0))
				pg_atomic_fetch_add_u64(&drawer->run->shared->turn, (int64) skipped);
			return partition;
		}
		CHECK_FOR_INTERRUPTS();
	} while (++skipped < drawer->turns);

	ereport(ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
			errmsg("no keys left in keyspace \"%s\"", drawer->keyspace->name),
			errdetail("Every partition that this server may draw from is full."),
			errhint("Add partitions with skgen_alter()."));
}

/* Draw a key from the next partition in turn. */
int64
draw_in_turn(Drawer *drawer, int64 *partition)
{
	int64 key = 0;

	*partition = take_turn(drawer, &key);
	return key;
}

/* The next partition in turn. */
int64
draw_turn(Drawer *drawer)
{
	return take_turn(drawer, NULL);
}

/*
 * Count the first "used" keys of a partition as taken.  True if that moved it.
 * Even if not, whoever moved it before may never commit.
 */
bool
draw_up_to(Drawer *drawer, int64 partition, int64 used)
{
	Claim *claim = take_claim(drawer, partition);
	bool moved = mark_raise(&claim->counter->used, used);

	claim_secure_move(drawer->run, claim, used);
	return moved;
}

/* Make sure that a key which "supplier" is storing will not be drawn. */
void
draw_supplied_key(Drawer *drawer, int64 key, Oid supplier)
{
	int64 partition;
	Claim *claim;
	int64 used;

	if (!layout_locate(&drawer->keyspace->layout, key, &partition))
		return;

	claim = take_claim(drawer, partition);
	used = key - claim->range.first_key + 1;
	if ((uint64) used > pg_atomic_read_u64(&claim->counter->used))
	{
		rights_require(drawer->keyspace, supplier, RIGHT_DRAW);
		mark_raise(&claim->counter->used, used);
	}
	claim->padded = true;
	claim_secure_move(drawer->run, claim, used);
}
