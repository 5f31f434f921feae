/*
 * claims.c
 *		Tracks what a transaction takes from the counters.
 *
 * Claims belong to the top transaction.  Keys drawn in an aborted
 * subtransaction may still be stored, so its claims stay.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "catalog/listeners.h"
#include "counters/parking.h"
#include "draw/claims.h"
#include "draw/reserved.h"
#include "key_map.h"

#define RECENT_SLOTS 1024

MemoryContext claims_context;

static RunClaims *runs;
static RunClaims *last_run;
static key_map_hash *runs_by_id;

/*
 * Most transactions have one run and one claim.  So the first of each needs no
 * memory, and is in no map.
 */
static RunClaims first_run;
static Claim first_claim;
static bool first_claim_is_taken;

static void *
lookup(key_map_hash *table, int64 key)
{
	KeyMapEntry *entry = key_map_lookup(table, key);

	return entry != NULL ? entry->pointer : NULL;
}

static void
enter(key_map_hash **table, int64 key, void *pointer)
{
	bool found;

	if (*table == NULL)
		*table = key_map_create(claims_context, 2, NULL);
	key_map_insert(*table, key, &found)->pointer = pointer;
}

static pg_attribute_hot RunClaims *
find_run(int64 run_id)
{
	RunClaims *run = runs_by_id != NULL ? lookup(runs_by_id, run_id) : NULL;

	return run == NULL && runs != NULL && runs->key.run_id == run_id ? runs : run;
}

static Claim *
find_claim(const RunClaims *run, int64 partition)
{
	if (run->first != NULL && run->first->partition == partition)
		return run->first;
	return run->by_partition != NULL ? lookup(run->by_partition, partition) : NULL;
}

RunKey
claims_run_key(int64 run_id)
{
	return (RunKey){MyDatabaseId, reservations_relid(), run_id};
}

static RunClaims *
add_run(RunKey key)
{
	RunClaims *run = runs == NULL
						 ? &first_run
						 : MemoryContextAlloc(claims_context, sizeof(RunClaims));

	*run = (RunClaims){
		.key = key, .recent = &run->only_slot, .lowest_page = InvalidBlockNumber};
	if (runs == NULL)
		runs = run;
	else
	{
		enter(&runs_by_id, key.run_id, run);
		last_run->next = run;
	}
	return last_run = run;
}

/*
 * The claims on a keyspace's current run.  The caller holds a lock on it.
 * Whoever ends a run calls this too, so that the commit frees its counters.
 */
pg_attribute_hot RunClaims *
claims_on_run(const Keyspace *keyspace)
{
	RunKey key = claims_run_key(keyspace->run_id);
	RunClaims *run = find_run(key.run_id);

	if (run == NULL || run->key.catalog != key.catalog)
		run = add_run(key);
	memcpy(run->keyspace, keyspace->name, NAMEDATALEN);
	run->block_size = keyspace->block_size;
	run->current_in = 0;
	return run;
}

/* The first of this transaction's runs, or NULL. */
pg_attribute_hot RunClaims *
claims_runs(void)
{
	return runs;
}

/* The transaction's use of a run, or NULL. */
const RunClaims *
claims_find_run(int64 run_id)
{
	return find_run(run_id);
}

/* The first claim on a run, or NULL. */
const Claim *
claims_list(int64 run_id)
{
	const RunClaims *run = find_run(run_id);

	return run != NULL ? run->first : NULL;
}

/* The claim on one partition of a run, or NULL. */
const Claim *
claims_find(int64 run_id, int64 partition)
{
	const RunClaims *run = find_run(run_id);

	return run != NULL ? find_claim(run, partition) : NULL;
}

SharedRun *
claims_shared_run(RunClaims *run)
{
	if (run->shared == NULL)
		run->shared = counters_pin_run(&run->key);
	return run->shared;
}

static Counter *
pin_counter(RunClaims *run, int64 partition)
{
	SharedRun *shared;
	Counter *parked;

	if (run->shared == NULL && parking_fetch(&run->key, &shared, &parked))
	{
		run->shared = shared;
		if (parked->partition == partition)
			return counters_reuse(shared, parked);
		counters_unpin(&parked->pins);
	}
	return counters_pin(claims_shared_run(run), partition);
}

static Claim *
add_claim(RunClaims *run, int64 partition)
{
	Claim *claim = first_claim_is_taken
					   ? MemoryContextAlloc(claims_context, sizeof(Claim))
					   : &first_claim;

	*claim = (Claim){.partition = partition};
	first_claim_is_taken = true;

	if (run->first != NULL && run->recent_mask == 0)
	{
		run->recent =
			MemoryContextAllocZero(claims_context, RECENT_SLOTS * sizeof(Claim *));
		run->recent_mask = RECENT_SLOTS - 1;
	}

	/* Nothing may fail between taking the pin and listing it. */
	claim->counter = pin_counter(run, partition);
	if (run->last != NULL)
		run->last->next = claim;
	else
		run->first = claim;
	run->last = claim;

	if (claim != run->first)
		enter(&run->by_partition, partition, claim);
	return claim;
}

/*
 * The counter is pinned already.  Were the offset read first, others could load
 * the counter, draw beyond that offset and have it evicted, all before the pin.
 */
static void
load_counter(const Keyspace *keyspace, Claim *claim)
{
	int64 used = reserved_largest(keyspace->run_id, claim->partition);
	int64 truncated = reserved_truncated(keyspace->run_id, claim->partition);
	StoredOffset stored;

	used = Max(used, truncated);
	if (offsets_last(keyspace->run_id, claim->partition, claim->partition, &stored))
		used = Max(used, stored.used);
	else
		claim->found_no_offset = true;

	FOR_EACH_LISTENER (listener, loading)
		used = listener->loading(keyspace, claim->partition, claim->range, used);
	counter_load(claim->counter, used);
}

/* The claim on a partition, with its counter pinned and loaded. */
pg_attribute_hot Claim *
claims_take(RunClaims *run, const Keyspace *keyspace, int64 partition, KeyRange range)
{
	Claim *claim = find_claim(run, partition);

	if (claim == NULL)
		claim = add_claim(run, partition);
	claim->range = range;

	if (!counter_is_loaded(claim->counter))
		load_counter(keyspace, claim);
	run->recent[partition & run->recent_mask] = claim;
	return claim;
}

/* Catch up with an offset that was inserted without a claim. */
void
claims_note_arrival(const StoredOffset *offset)
{
	RunKey run = claims_run_key(offset->run_id);

	counters_raise(&run, offset->partition, offset->used);
	NOTIFY_LISTENERS(offset_arrived, offset->run_id, offset->partition);
}

/* A run's offsets, or with no key all, may be gone. */
void
claims_distrust_offsets(const RunKey *key)
{
	counters_distrust_offsets(key);
	for (RunClaims *run = runs; run != NULL; run = run->next)
	{
		if (key == NULL || key->run_id == run->key.run_id)
			for (Claim *claim = run->first; claim != NULL; claim = claim->next)
				claim->written = claim->secured = 0;
	}
}

static void
unpin_from(const Claim *claim)
{
	for (; claim != NULL; claim = claim->next)
		counters_unpin(&claim->counter->pins);
}

/* Give up the claims on a run, whose keys then need no offset. */
void
claims_drop(RunClaims *run)
{
	unpin_from(run->first);
	if (run->shared != NULL)
		counters_unpin(&run->shared->pins);

	run->first = run->last = NULL;
	run->by_partition = NULL;
	run->recent_mask = 0;
	run->recent[0] = NULL;
	run->shared = NULL;
}

/* The transaction has ended. */
pg_attribute_hot void
claims_release(bool aborted)
{
	RunClaims *released = runs;
	List *rolled_back = NIL;

	runs = NULL;
	runs_by_id = NULL;
	first_claim_is_taken = false;
	for (RunClaims *run = released; run != NULL; run = run->next)
	{
		if (aborted && run->is_new && run->shared != NULL)
			rolled_back = lappend(rolled_back, &run->key);

		/* The next transaction is likely to begin as this one did. */
		if (run == released && run->first != NULL)
		{
			parking_leave(run->shared, run->first->counter);
			unpin_from(run->first->next);
		}
		else
			claims_drop(run);
	}

	if (aborted)
	{
		counters_forget(rolled_back);
		counters_relieve_memory();
	}
	MemoryContextReset(claims_context);
}

void
claims_init(void)
{
	/* Unlike an AllocSet, this does not round each claim up to a power of 2. */
	claims_context = GenerationContextCreate(TopMemoryContext, "skgen claims",
											 ALLOCSET_DEFAULT_SIZES);
}
