/*
 * map_hints.c
 *		Where skgen_map last saw the row of a natural key.
 *
 * A hint leads from the hash of a natural key to a place in the table.  It is
 * never an answer: the caller reads the row there and checks it.  So hints need
 * no invalidation, may collide or be forgotten, and take ten bytes however wide
 * the natural key is.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "map/map_hints.h"

#define BUCKET_SIZE 8

/* Up to this many hints a bucket on average, under 1% are crowded out. */
#define BUCKET_LOAD 4

/* The hints in use come first; the rest have an invalid TID. */
typedef struct HintBucket
{
	uint32 hashes[BUCKET_SIZE];
	ItemPointerData tids[BUCKET_SIZE];
} HintBucket;

/* The hints will live in the current memory context. */
void
hints_init(Hints *hints, Size *allowance)
{
	*hints = (Hints){.context = CurrentMemoryContext, .allowance = allowance};
}

static inline HintBucket *
bucket_of(const Hints *hints, uint32 hash)
{
	return &hints->buckets[hash & (hints->nbuckets - 1)];
}

/* Where the hash is or would go; BUCKET_SIZE if the bucket is full of others. */
static inline int
place_of(const HintBucket *bucket, uint32 hash)
{
	int place = 0;

	while (place < BUCKET_SIZE && bucket->hashes[place] != hash &&
		   ItemPointerIsValid(&bucket->tids[place]))
		place++;
	return place;
}

static void
store(Hints *hints, uint32 hash, ItemPointer tid)
{
	HintBucket *bucket = bucket_of(hints, hash);
	int place = place_of(bucket, hash);

	if (place == BUCKET_SIZE)
		place = (hash >> 24) % BUCKET_SIZE;
	else if (!ItemPointerIsValid(&bucket->tids[place]))
		hints->count++;
	bucket->hashes[place] = hash;
	bucket->tids[place] = *tid;
}

/* Adds zeroed items to an array that has one for each bucket. */
static void *
extend(const Hints *hints, void *array, Size item_size, uint32 added)
{
	Size size = (hints->nbuckets + added) * item_size;
	char *extended = array == NULL ? MemoryContextAlloc(hints->context, size)
								   : repalloc(array, size);

	memset(extended + hints->nbuckets * item_size, 0, added * item_size);
	return extended;
}

/* Doubles the buckets in place, if the allowance covers it. */
static bool
grow(Hints *hints)
{
	uint32 old_buckets = hints->nbuckets;
	uint32 added = Max(old_buckets, 1);
	Size cost = added * (sizeof(HintBucket) + sizeof(Buffer));

	if (cost > *hints->allowance || !AllocSizeIsValid(2 * cost))
		return false;

	hints->buckets = extend(hints, hints->buckets, sizeof(HintBucket), added);
	hints->buffers = extend(hints, hints->buffers, sizeof(Buffer), added);
	hints->nbuckets += added;
	*hints->allowance -= cost;

	/* A hint either stays in its bucket or moves to its place in the new half. */
	hints->count = 0;
	for (uint32 i = 0; i < old_buckets; i++)
	{
		HintBucket old = hints->buckets[i];

		memset(&hints->buckets[i], 0, sizeof(HintBucket));
		for (int j = 0; j < BUCKET_SIZE && ItemPointerIsValid(&old.tids[j]); j++)
			store(hints, old.hashes[j], &old.tids[j]);
	}
	return true;
}

/* Grows towards holding so many hints.  Returns whether most of them will fit. */
bool
hints_make_room(Hints *hints, double count)
{
	while (count > (double) hints->nbuckets * BUCKET_LOAD)
	{
		if (!grow(hints))
			return count <= (double) hints->nbuckets * BUCKET_SIZE;
	}
	return true;
}

/* Returns NULL if there is no hint. */
ItemPointer
hints_get(const Hints *hints, uint32 hash)
{
	HintBucket *bucket;
	int place;

	if (hints->nbuckets == 0)
		return NULL;
	bucket = bucket_of(hints, hash);
	place = place_of(bucket, hash);
	if (place == BUCKET_SIZE || !ItemPointerIsValid(&bucket->tids[place]))
		return NULL;
	return &bucket->tids[place];
}

void
hints_put(Hints *hints, uint32 hash, ItemPointer tid)
{
	if (hints->count >= hints->nbuckets * BUCKET_LOAD)
		grow(hints);
	if (hints->nbuckets > 0)
		store(hints, hash, tid);
}
