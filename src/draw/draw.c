/*
 * draw.c
 *		Hands out keys.  Every function, trigger and strategy comes through here.
 *
 * A draw is one atomic step on the counter and one comparison.  Everything else
 * is checked once for each keyspace_generation.
 *
 * Whatever a one-key transaction runs, in any file, is marked pg_attribute_hot.  The
 * linker then keeps it on a few pages, and each page is a TLB miss among many clients.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "catalog/listeners.h"
#include "draw/draw.h"
#include "draw/local_partitions.h"

DrawnKey draw_last;

pg_attribute_hot void
draw_open(DrawState *draw, const char *name, Oid role)
{
	KeyspaceHandle handle;

	rights_require_writable("draw from", name);
	handle_open(&handle, name, role, RIGHT_DRAW, DrawLock);
	keyspace_require_keys(handle.keyspace);
	*draw = (DrawState){.handle = handle, .run = claims_on_run(handle.keyspace)};
	draw->run->current_in = handle.generation;
}

/* The claim on any partition, for moving it. */
Claim *
draw_take_claim(DrawState *draw, int64 partition)
{
	return claims_take(draw->run, draw->handle.keyspace, partition,
					   keyspace_range(draw->handle.keyspace, partition));
}

pg_attribute_hot Claim *
draw_claim_anew(DrawState *draw, int64 partition)
{
	KeyRange range = keyspace_range(draw->handle.keyspace, partition);
	Claim *claim;

	local_partitions_require(draw->handle.keyspace, partition);
	claim = claims_take(draw->run, draw->handle.keyspace, partition, range);
	claim->generation = draw->handle.generation;
	return claim;
}

/* Call before a claim's first draw, which thus never takes the one-step path. */
pg_attribute_hot void
draw_announce(DrawState *draw, Claim *claim)
{
	const Keyspace *keyspace = draw->handle.keyspace;

	NOTIFY_LISTENERS(drawing, keyspace, claim);
	claim->announced = true;

	/*
	 * A draw that adds first and checks afterwards leaves a full partition's
	 * counter past its end.  That would skip keys if the partition is cut short by
	 * key_bits, which can be raised; and in a huge partition the count could run
	 * into the counter's flag bit.
	 */
	claim->may_overshoot = claim->range.capacity == keyspace->layout.partition_size &&
						   claim->range.capacity <= (int64) (COUNTER_UNLOADED / 2);
}

/*
 * Call after taking keys past claim->secured.  If a table holds one of them, this
 * takes others.  Returns the count at which they end, or 0 if there are not enough.
 */
pg_attribute_hot int64
draw_secure(DrawState *draw, Claim *claim, int64 count)
{
	const Keyspace *keyspace = draw->handle.keyspace;

	do
	{
		int64 used_before = claim->needed - count;
		int64 taken = claim->needed;
		int64 secured;
		int64 clear = PG_INT64_MAX;

		commit_secure_draw(draw->run, keyspace, claim);

		/* If a listener fails, the next draw must come here again. */
		secured = claim->secured;
		claim->secured = 0;
		FOR_EACH_LISTENER (listener, vetting)
		{
			int64 limit =
				listener->vetting(keyspace, &draw->run->key, claim, used_before);

			clear = Min(clear, limit);
		}
		if (likely(taken <= clear))
		{
			claim->secured = Min(secured, clear);
			return taken;
		}
		CHECK_FOR_INTERRUPTS();
	} while (draw_take_keys(draw, claim, count));
	return 0;
}

static int64
keys_left(const Claim *claim)
{
	return Max(claim->range.capacity - counter_used(claim->counter), 0);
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
draw_report_exhausted(const DrawState *draw, const Claim *claim, int64 count)
{
	const Keyspace *keyspace = draw->handle.keyspace;

	ereport(ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
			errmsg("not enough keys left in partition %lld of keyspace \"%s\"",
				   (long long) claim->partition, keyspace->name),
			errdetail("It ends at key %lld and has %lld left, for a request of %lld.",
					  (long long) range_last_key(claim->range),
					  (long long) keys_left(claim), (long long) count),
			hint_at_more_keys(keyspace, claim));
}

static pg_noinline void
prepare_turns(DrawState *draw)
{
	const Keyspace *keyspace = draw->handle.keyspace;
	uint64 local = local_partitions_count(keyspace);
	uint64 turns = layout_is_fixed(&keyspace->layout) ? local : 1;
	int64 first = local_partitions_nth(keyspace, 0);
	int64 last = local_partitions_nth(keyspace, turns - 1);

	if (layout_is_fixed(&keyspace->layout))
		claims_shared_run(draw->run);
	draw->first_turn = (uint64) (last - first) == turns - 1 ? first : -1;
	draw->turns = turns;
}

/*
 * Find the next partition in turn that has a key left, and draw that key unless
 * "key" is NULL.  In an open keyspace the turn never leaves the first partition.
 */
static pg_attribute_always_inline int64
take_turn(DrawState *draw, int64 *key)
{
	uint64 skipped = 0;
	uint64 turn;

	if (unlikely(draw->turns == 0))
		prepare_turns(draw);

	if (!layout_is_fixed(&draw->handle.keyspace->layout))
	{
		if (key != NULL)
			*key = draw_keys(draw, draw->first_turn, 1);
		return draw->first_turn;
	}

	turn = pg_atomic_fetch_add_u64(&draw->run->shared->turn, 1);

	/* Dividing is slow, and needless unless someone else took a turn meanwhile. */
	if (unlikely(turn != draw->next_turn))
		draw->next_place = turn % draw->turns;
	draw->next_turn = turn;

	do
	{
		uint64 place = draw->next_place;
		int64 partition = likely(draw->first_turn >= 0)
							  ? draw->first_turn + (int64) place
							  : local_partitions_nth(draw->handle.keyspace, place);
		Claim *claim = draw_claim(draw, partition);

		draw->next_turn++;
		draw->next_place = place + 1 < draw->turns ? place + 1 : 0;
		if (likely(key != NULL ? draw_from_claim(draw, claim, 1, key)
							   : keys_left(claim) > 0))
		{
			/* Use up the full partitions' turns, or they would all fall to this one. */
			if (unlikely(skipped > 0))
				pg_atomic_fetch_add_u64(&draw->run->shared->turn, (int64) skipped);
			return partition;
		}
		CHECK_FOR_INTERRUPTS();
	} while (++skipped < draw->turns);

	ereport(ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
			errmsg("no keys left in keyspace \"%s\"", draw->handle.keyspace->name),
			errdetail("Every partition that this server may draw from is full."),
			errhint("Add partitions with skgen_alter()."));
}

/* Draw a key from the next partition in turn. */
int64
draw_in_turn(DrawState *draw, int64 *partition)
{
	int64 key = 0;

	*partition = take_turn(draw, &key);
	return key;
}

/* The next partition in turn. */
int64
draw_turn(DrawState *draw)
{
	return take_turn(draw, NULL);
}

/*
 * Count the first "used" keys of a partition as taken.  True if that moved it.
 * An offset is stored even if not, since whoever moved it may never commit.
 */
bool
draw_up_to(DrawState *draw, int64 partition, int64 used)
{
	Claim *claim = draw_take_claim(draw, partition);
	bool moved;

	NOTIFY_LISTENERS(moving, draw->handle.keyspace, claim, used, false);
	moved = counter_raise_used(claim->counter, used);
	commit_secure_move(draw->run, claim, used);
	return moved;
}

/* Make sure that the partition's nth key, which a row is storing, is not drawn. */
void
draw_stored_key(DrawState *draw, Claim *claim, int64 nth)
{
	NOTIFY_LISTENERS(moving, draw->handle.keyspace, claim, nth, true);

	/* More are likely to follow a new highest key. */
	claim->padded |= counter_raise_used(claim->counter, nth);
	commit_secure_move(draw->run, claim, nth);
}
