/*
 * strays.c
 *		Steps over the keys that are stored in a partition's tail.
 *
 * A stray did not move its partition, and nothing records it but its row.  So a
 * backend that draws in a tail first reads the keys there.  Once is enough: with
 * the partition that far, any further key moves it.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "stored/key_scan.h"
#include "stored/key_values.h"
#include "stored/strays.h"

/* With more keys in a tail than this, we go on from the highest. */
#define MAX_STRAYS 1024

/* With more tails in memory than this, we start afresh. */
#define MAX_TAILS 65536

typedef struct TailKey
{
	int64 run_serial; /* a keyspace can be declared again with the same run id */
	int64 partition;
	int64 end;
} TailKey;

/* Counted from the start of the partition. */
typedef struct Strays
{
	int64 first_key;
	int64 highest;
	int64 count; /* beyond MAX_STRAYS, none is listed */
	int64 nth[FLEXIBLE_ARRAY_MEMBER];
} Strays;

typedef struct TailEntry
{
	TailKey key;
	Strays *strays;
} TailEntry;

static MemoryContext tails_context;
static HTAB *tails;

static bool
add_stray(int64 key, void *context)
{
	Strays *strays = context;
	int64 nth = key - strays->first_key + 1;

	if (strays->count < MAX_STRAYS)
		strays->nth[strays->count] = nth;
	strays->count++;
	strays->highest = Max(strays->highest, nth);
	return true;
}

static Size
size_of_strays(int64 count)
{
	return offsetof(Strays, nth) + (count <= MAX_STRAYS ? count : 0) * sizeof(int64);
}

/* The result is in tails_context. */
static Strays *
read_strays(const Keyspace *keyspace, KeyRange range, Tail tail, int64 used)
{
	List *columns = key_columns_to_probe(keyspace);
	Strays *strays = palloc0(size_of_strays(MAX_STRAYS));
	int64 below = range.first_key - 1;
	Strays *kept;
	ListCell *cell;

	strays->first_key = range.first_key;
	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);

		if (tail_of(range, type_ceiling(column->type)).end == tail.end)
			key_scan_all(column, below + Max(tail.after, used), below + tail.end,
						 add_stray, strays, NULL);
	}

	kept = MemoryContextAlloc(tails_context, size_of_strays(strays->count));
	memcpy(kept, strays, size_of_strays(strays->count));
	list_free_deep(columns);
	pfree(strays);
	return kept;
}

static const Strays *
strays_in(const Keyspace *keyspace, const Claim *claim, Tail tail, int64 used)
{
	TailKey key = {claim->counter->run_serial, claim->partition, tail.end};
	TailEntry *entry;
	Strays *strays;

	if (tails_context == NULL)
		tails_context = AllocSetContextCreate(TopMemoryContext, "skgen strays",
											  ALLOCSET_SMALL_SIZES);
	if (tails == NULL || hash_get_num_entries(tails) > MAX_TAILS)
	{
		tails = NULL;
		MemoryContextReset(tails_context);
		tails = hash_create("skgen strays", 8,
							&(HASHCTL){.keysize = sizeof(TailKey),
									   .entrysize = sizeof(TailEntry),
									   .hcxt = tails_context},
							HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}

	entry = hash_search(tails, &key, HASH_FIND, NULL);
	if (entry != NULL)
		return entry->strays;

	strays = read_strays(keyspace, claim->range, tail, used);
	entry = hash_search(tails, &key, HASH_ENTER, NULL);
	return entry->strays = strays;
}

static pg_noinline int64
clear_in_tail(const Keyspace *keyspace, Claim *claim, Tail tail, int64 used_before)
{
	const Strays *strays = strays_in(keyspace, claim, tail, used_before);
	int64 clear = tail.end;

	if (strays->highest <= used_before)
		return PG_INT64_MAX;
	if (strays->count > MAX_STRAYS)
	{
		counter_raise_used(claim->counter, strays->highest);
		return used_before;
	}

	for (int i = 0; i < strays->count; i++)
		if (strays->nth[i] > used_before)
			clear = Min(clear, strays->nth[i] - 1);
	return clear;
}

/* See the listener "vetting".  Each type of column has a tail of its own. */
pg_attribute_hot int64
strays_step_over(const Keyspace *keyspace, Claim *claim, int64 used_before)
{
	static const int64 ceilings[] = {PG_INT16_MAX, PG_INT32_MAX, PG_INT64_MAX};
	int64 clear = PG_INT64_MAX;

	for (size_t i = 0; i < lengthof(ceilings); i++)
	{
		Tail tail = tail_of(claim->range, ceilings[i]);
		int64 limit;

		if (used_before >= tail.end || tail.after == tail.end)
			continue;

		/* Until the first tail ahead, the later ones do not matter. */
		if (likely(claim->needed <= tail.after))
			return Min(clear, tail.after);
		limit = clear_in_tail(keyspace, claim, tail, used_before);
		clear = Min(clear, limit);
	}
	return clear;
}
