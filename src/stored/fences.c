/*
 * fences.c
 *		Tells other backends which keys an open statement is storing.
 *
 * A partition has one fence, from the lowest to the highest such key, for as long
 * as anyone holds it.  A draw that gets to it goes on from its far end.
 */
#include "postgres.h"

#include "counters/shared_area.h"
#include "stored/fences.h"

typedef struct FenceKey
{
	RunKey run;
	int64 partition;
} FenceKey;

struct Fence
{
	FenceKey key;
	uint32 holders;			/* under the hash table's lock */
	pg_atomic_uint64 depth; /* PG_INT64_MAX less the lowest, so that it only rises */
	pg_atomic_uint64 highest;
};

/* Its header counts the fences, so that a draw seldom needs to look for one. */
static SharedArea area;

static pg_atomic_uint32 *
fence_count(void)
{
	if (unlikely(area.header == NULL))
		shared_area_attach(&area, AREA_FENCES, sizeof(pg_atomic_uint32), 1,
						   &(TableShape){sizeof(FenceKey), sizeof(Fence)});
	return area.header;
}

/* The entry stays where it is until the last holder releases it. */
Fence *
fence_hold(const RunKey *run, int64 partition)
{
	pg_atomic_uint32 *count = fence_count();
	FenceKey key = {*run, partition};
	bool found;
	Fence *fence = dshash_find_or_insert(area.tables[0], &key, &found);

	if (!found)
	{
		fence->holders = 0;
		pg_atomic_init_u64(&fence->depth, 0);
		pg_atomic_init_u64(&fence->highest, 0);
		pg_atomic_fetch_add_u32(count, 1);
	}
	fence->holders++;
	dshash_release_lock(area.tables[0], fence);
	return fence;
}

/* Acts as a full memory barrier. */
void
fence_include(Fence *fence, int64 nth)
{
	mark_raise(&fence->highest, nth);
	mark_raise(&fence->depth, PG_INT64_MAX - nth);
	pg_memory_barrier();
}

void
fence_release(Fence *fence)
{
	fence = dshash_find(area.tables[0], &fence->key, true);
	if (--fence->holders > 0)
		dshash_release_lock(area.tables[0], fence);
	else
	{
		dshash_delete_entry(area.tables[0], fence);
		pg_atomic_fetch_sub_u32(fence_count(), 1);
	}
}

/* False if the partition has no fence. */
pg_attribute_hot bool
fence_find(const RunKey *run, int64 partition, int64 *lowest, int64 *highest)
{
	pg_atomic_uint32 *count = fence_count();
	Fence *fence;

	/* Pairs with fence_include(); see far_keys_note(). */
	pg_memory_barrier();
	if (likely(pg_atomic_read_u32(count) == 0))
		return false;

	fence = dshash_find(area.tables[0], &(FenceKey){*run, partition}, false);
	if (fence == NULL)
		return false;
	*lowest = PG_INT64_MAX - (int64) pg_atomic_read_u64(&fence->depth);
	*highest = (int64) pg_atomic_read_u64(&fence->highest);
	dshash_release_lock(area.tables[0], fence);
	return *lowest <= *highest;
}

/* Is the partition's nth key within its fence?  If so, tells where that begins. */
bool
fence_covers(const RunKey *run, int64 partition, int64 nth, int64 *lowest)
{
	int64 highest;

	return fence_find(run, partition, lowest, &highest) && *lowest <= nth &&
		   nth <= highest;
}
