/*
 * draw.h
 *		The one routine that hands out keys, and the state it needs.
 */
#ifndef SKGEN_DRAW_H
#define SKGEN_DRAW_H

#include "access/xact.h"

#include "catalog/handle.h"
#include "draw/commit.h"

/*
 * A call site's licence to draw from one keyspace as one role.  It starts out
 * zeroed.  Before each draw, test it with draw_is_ready() and, failing that,
 * call draw_open().
 */
typedef struct DrawState
{
	KeyspaceHandle handle;
	RunClaims *run;

	/* For round-robin, once it is used. */
	uint64 turns;	   /* how many partitions take turns */
	int64 first_turn;  /* the first of them, if they are consecutive; else -1 */
	uint64 next_turn;  /* the one after this call site's last, */
	uint64 next_place; /* and that modulo "turns" */
} DrawState;

/* The key last drawn for a row, in this transaction if it has a keyspace. */
typedef struct DrawnKey
{
	const Keyspace *keyspace;
	int64 key;
} DrawnKey;

extern DrawnKey draw_last;

static inline int64
draw_remember(const DrawState *draw, int64 key)
{
	draw_last = (DrawnKey){draw->handle.keyspace, key};
	return key;
}

static inline bool
draw_is_ready(const DrawState *draw, Oid role)
{
	return handle_is_current(&draw->handle, role) && !XactReadOnly;
}

extern void draw_open(DrawState *draw, const char *name, Oid role);

extern int64 draw_in_turn(DrawState *draw, int64 *partition);
extern int64 draw_turn(DrawState *draw);
extern bool draw_up_to(DrawState *draw, int64 partition, int64 used);
extern Claim *draw_take_claim(DrawState *draw, int64 partition);
extern void draw_stored_key(DrawState *draw, Claim *claim, int64 nth);

/* The rest is inline, since a draw costs little more than a function call. */

extern Claim *draw_claim_anew(DrawState *draw, int64 partition);
extern void draw_announce(DrawState *draw, Claim *claim);
extern int64 draw_secure(DrawState *draw, Claim *claim, int64 count);
extern NEVER_RETURNS void draw_report_exhausted(const DrawState *draw,
												const Claim *claim, int64 count);

/* The claim on a partition that this server may draw from. */
static pg_attribute_always_inline Claim *
draw_claim(DrawState *draw, int64 partition)
{
	Claim *claim = claims_recent(draw->run, partition);

	if (likely(claim != NULL && claim->generation == draw->handle.generation))
		return claim;
	return draw_claim_anew(draw, partition);
}

/* Take all of count keys from the counter, or none.  They end at claim->needed. */
static pg_attribute_always_inline bool
draw_take_keys(DrawState *draw, Claim *claim, int64 count)
{
	int64 used;

	/* Under contention this takes one atomic step, where the loop takes two. */
	if (count == 1 && likely(claim->may_overshoot))
	{
		used = counter_take_one(claim->counter);
		if (unlikely(used >= claim->range.capacity))
			return false;
	}
	else
	{
		if (unlikely(!claim->announced))
			draw_announce(draw, claim);

		/* Guess that no one drew since we did.  A wrong guess is too low. */
		used = claim->needed;
		do
		{
			if (count > claim->range.capacity - used)
				return false;
		} while (!counter_take_after(claim->counter, &used, count));
	}

	claim->needed = used + count;
	return true;
}

/* The same, with keys that are safe to hand out. */
static pg_attribute_always_inline bool
draw_from_claim(DrawState *draw, Claim *claim, int64 count, int64 *first_key)
{
	int64 taken;

	if (!draw_take_keys(draw, claim, count))
		return false;

	taken = claim->needed;
	if (unlikely(taken > claim->secured) &&
		(taken = draw_secure(draw, claim, count)) == 0)
		return false;
	*first_key = claim->range.first_key + (taken - count);
	return true;
}

/* Draw count consecutive keys and return the first.  For 0, only check the partition.
 */
static pg_attribute_always_inline int64
draw_keys(DrawState *draw, int64 partition, int64 count)
{
	Claim *claim = draw_claim(draw, partition);
	int64 first_key = 0;

	Assert(count >= 0);
	if (count > 0 && unlikely(!draw_from_claim(draw, claim, count, &first_key)))
		draw_report_exhausted(draw, claim, count);
	return first_key;
}

#endif /* SKGEN_DRAW_H */
