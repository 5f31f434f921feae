/*
 * block.c
 *		Decides how far a stored offset runs ahead of the keys drawn.
 *
 * A large block makes renewals rare, and a small one skips few keys at a
 * restart.  By default a block aims to last about a second.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/timestamp.h"

#include "draw/block.h"

#define QUIET_BLOCK 32
#define MAX_DOUBLINGS 11

StaticAssertDecl(QUIET_BLOCK << MAX_DOUBLINGS == MAX_PACED_BLOCK,
				 "block sizes disagree");
#define AIM_MILLISECONDS 1000

/* Double after a block that went fast; halve for each doubling of a slow one's time. */
static int64
paced_block(Counter *counter)
{
	uint32 now = (uint32) (GetCurrentTimestamp() / 1000);
	uint32 aims_lasted = (now - counter->renewed_at) / AIM_MILLISECONDS;
	int doublings = counter->doublings;

	if (counter->renewed_at == 0)
		doublings = 0;
	else if (aims_lasted == 0)
		doublings = Min(doublings + 1, MAX_DOUBLINGS);
	else
		doublings = Max(doublings - pg_leftmost_one_pos32(aims_lasted), 0);

	counter->renewed_at = now;
	counter->doublings = doublings;
	return (int64) QUIET_BLOCK << doublings;
}

/* How many keys beyond "used" a new offset takes in.  The last used key opens the
 * block. */
int64
block_padding(Counter *counter, int64 block_size, int64 capacity, int64 used)
{
	if (block_size == 0)
	{
		block_size = paced_block(counter);
		block_size = Min(block_size, capacity / 1000);
	}
	return Max(Min(block_size - 1, capacity - used), 0);
}
