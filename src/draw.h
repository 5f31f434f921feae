/*
 * draw.h
 *		The one routine that hands out keys, and the state it needs.
 */
#ifndef SKGEN_DRAW_H
#define SKGEN_DRAW_H

#include "access/xact.h"

#include "claims.h"
#include "keyspace.h"

/*
 * A call site's licence to draw from one keyspace as one role.  It starts out
 * zeroed.  Before each draw, test it with drawer_is_ready() and, failing that,
 * call drawer_open().
 */
typedef struct Drawer
{
	uint64 generation;
	Oid role;
	const Keyspace *keyspace;
	RunClaims *run;

	/* For round-robin, once it is used. */
	uint64 turns;	   /* how many partitions take turns */
	int64 first_turn;  /* the first of them, if they are consecutive; else -1 */
	uint64 next_turn;  /* the one after this drawer's last, */
	uint64 next_place; /* and that modulo "turns" */
} Drawer;

static inline bool
drawer_is_ready(const Drawer *drawer, Oid role)
{
	return drawer->generation == keyspace_generation && drawer->role == role &&
		   !XactReadOnly;
}

extern void drawer_open(Drawer *drawer, const char *name, Oid role);

extern int64 draw_in_turn(Drawer *drawer, int64 *partition);
extern int64 draw_turn(Drawer *drawer);
extern bool draw_up_to(Drawer *drawer, int64 partition, int64 used);
extern void draw_supplied_key(Drawer *drawer, int64 key, Oid supplier);

/* The rest is inline, since a draw costs little more than a function call. */

extern Claim *draw_claim_anew(Drawer *drawer, int64 partition);
extern NEVER_RETURNS void draw_report_exhausted(const Drawer *drawer,
												const Claim *claim, int64 count);

/* The claim on a partition that this server may draw from. */
static pg_attribute_always_inline Claim *
draw_claim(Drawer *drawer, int64 partition)
{
	Claim *claim = claims_recent(drawer->run, partition);

	if (likely(claim != NULL && claim->generation == drawer->generation))
		return claim;
	return draw_claim_anew(drawer, partition);
}

/* Take all of count keys, or none. */
static pg_attribute_always_inline bool
draw_from_claim(Drawer *drawer, Claim *claim, int64 count, int64 *first_key)
{
	uint64 used;

	/* Under contention this takes one atomic step, where the loop takes two. */
	if (count == 1 && likely(claim->may_overshoot))
	{
		used = pg_atomic_fetch_add_u64(&claim->counter->used, 1);
		if (unlikely((int64) used >= claim->range.capacity))
			return false;
	}
	else
	{
		/* Guess that no one drew since we did.  A wrong guess is too low. */
		used = claim->needed;
		do
		{
			if (count > claim->range.capacity - (int64) used)
				return false;
		} while (!pg_atomic_compare_exchange_u64(&claim->counter->used, &used,
												 used + count));
	}

	*first_key = claim->range.first_key + (int64) used;
	claim->needed = (int64) used + count;
	if (unlikely(claim->needed > claim->safe))
		claim_secure_draw(drawer->run, claim);
	return true;
}

/* Draw count consecutive keys and return the first.  For 0, only check the partition.
 */
static pg_attribute_always_inline int64
draw_keys(Drawer *drawer, int64 partition, int64 count)
{
	Claim *claim = draw_claim(drawer, partition);
	int64 first_key = 0;

	Assert(count >= 0);
	if (count > 0 && unlikely(!draw_from_claim(drawer, claim, count, &first_key)))
		draw_report_exhausted(drawer, claim, count);
	return first_key;
}

#endif /* SKGEN_DRAW_H */
