/*
 * claims.c
 *		Tracks what a transaction takes from the counters, and writes the
 *		offsets that cover it.
 *
 * This file keeps the invariant: a stored offset that covers a key commits
 * with, or before, the transaction that drew the key.  docs/design.md has the
 * argument.
 *
 * Claims belong to the top transaction.  Keys drawn in an aborted
 * subtransaction may still be stored, so its claims stay.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "replication/origin.h"
#include "replication/syncrep.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/lwlock.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "catalog/offsets.h"
#include "draw/block.h"
#include "draw/claims.h"

typedef struct PointerEntry
{
	int64 key;
	void *pointer;
	char status;
} PointerEntry;

#define SH_PREFIX pointers
#define SH_ELEMENT_TYPE PointerEntry
#define SH_KEY_TYPE int64
#define SH_KEY key
#define SH_HASH_KEY(table, key)                                                        \
	((uint32) (((uint64) (key) *UINT64CONST(0x9E3779B97F4A7C15)) >> 32))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

#define RECENT_SLOTS 1024

/* Emptied when the transaction ends. */
static MemoryContext claims_context;
static List *runs;
static pointers_hash *runs_by_id;

/* Past RUNNING, the callback that settles the claims has been called. */
static enum
{
	RUNNING,
	COMMITTING,
	PREPARING
} phase;

static void *
lookup(pointers_hash *table, int64 key)
{
	PointerEntry *entry = table != NULL ? pointers_lookup(table, key) : NULL;

	return entry != NULL ? entry->pointer : NULL;
}

static void
enter(pointers_hash **table, int64 key, void *pointer)
{
	bool found;

	if (*table == NULL)
		*table = pointers_create(claims_context, 2, NULL);
	pointers_insert(*table, key, &found)->pointer = pointer;
}

RunKey
claims_run_key(int64 run_id)
{
	return (RunKey){MyDatabaseId, catalog_relid(CATALOG_OFFSETS), run_id};
}

/*
 * The claims on a keyspace's current run.  The caller holds a lock on it.
 * Whoever ends a run calls this too, so that the commit frees its counters.
 */
RunClaims *
claims_on_run(const Keyspace *keyspace)
{
	RunKey key = claims_run_key(keyspace->run_id);
	RunClaims *run = lookup(runs_by_id, key.run_id);

	if (run == NULL || run->key.offsets_table != key.offsets_table)
	{
		MemoryContext caller = MemoryContextSwitchTo(claims_context);

		run = palloc0(sizeof(RunClaims));
		run->key = key;
		run->recent = &run->only_slot;
		runs = lappend(runs, run);
		enter(&runs_by_id, key.run_id, run);
		MemoryContextSwitchTo(caller);
	}
	memcpy(run->keyspace, keyspace->name, NAMEDATALEN);
	run->block_size = keyspace->block_size;
	return run;
}

/* The first claim on a run, or NULL. */
const Claim *
claims_list(int64 run_id)
{
	const RunClaims *run = lookup(runs_by_id, run_id);

	return run != NULL ? run->first : NULL;
}

/* The claim on one partition of a run, or NULL. */
const Claim *
claims_find(int64 run_id, int64 partition)
{
	const RunClaims *run = lookup(runs_by_id, run_id);

	return run != NULL ? lookup(run->by_partition, partition) : NULL;
}

SharedRun *
claims_shared_run(RunClaims *run)
{
	if (run->shared == NULL)
		run->shared = counters_pin_run(&run->key);
	return run->shared;
}

static Claim *
add_claim(RunClaims *run, int64 partition)
{
	Claim *claim = MemoryContextAllocZero(claims_context, sizeof(Claim));

	claim->partition = partition;
	claim->rows_seen = 2;

	if (run->first != NULL && run->recent_mask == 0)
	{
		run->recent =
			MemoryContextAllocZero(claims_context, RECENT_SLOTS * sizeof(Claim *));
		run->recent_mask = RECENT_SLOTS - 1;
	}

	/* Nothing may fail between taking the pin and listing it. */
	claim->counter = counters_pin(claims_shared_run(run), partition);
	if (run->last != NULL)
		run->last->next = claim;
	else
		run->first = claim;
	run->last = claim;

	enter(&run->by_partition, partition, claim);
	return claim;
}

/* The claim on a partition, with its counter pinned and loaded. */
Claim *
claims_take(RunClaims *run, int64 partition, KeyRange range)
{
	Claim *claim = lookup(run->by_partition, partition);

	if (claim == NULL)
		claim = add_claim(run, partition);
	claim->range = range;

	/* Pin first, then read: the other order races with eviction. */
	if (!counter_is_loaded(claim->counter))
	{
		StoredOffset stored = {.used = 0};

		claim->rows_seen = offsets_last(run->key.run_id, partition, partition, &stored);
		counter_load(claim->counter, stored.used);
	}
	run->recent[partition & run->recent_mask] = claim;
	return claim;
}

/* Write an offset that reaches at least as far as the claim needs. */
static void
write_offset(RunClaims *run, Claim *claim, void (*insert)(StoredOffset *))
{
	StoredOffset offset = {.run_id = run->key.run_id,
						   .partition = claim->partition,
						   .used = (int64) pg_atomic_read_u64(&claim->counter->ahead),
						   .drawn = claim->drawn};

	/* No one can lean on a prepared transaction's row, so it need reach no further. */
	if (phase == PREPARING && insert == offsets_insert)
		offset.used = claim->needed;
	else if (offset.used < claim->needed)
	{
		offset.used = claim->needed;
		if (claim->padded)
			offset.used += block_padding(claim->counter, run->block_size,
										 claim->range.capacity, claim->needed);
	}
	insert(&offset);

	claim->written = offset.used;
	claim->written_id = offset.id;
	claim->written_by = GetCurrentTransactionId();
	claim->written_drawn = offset.drawn;
	claim->rows_seen = Min(claim->rows_seen + 1, 2);
}

/* Has this point in WAL got as far as our synchronous_commit demands? */
static bool
is_durable(XLogRecPtr lsn)
{
	int mode = synchronous_commit == SYNCHRONOUS_COMMIT_REMOTE_WRITE
				   ? SYNC_REP_WAIT_WRITE
				   : SYNC_REP_WAIT_FLUSH;
	XLogRecPtr confirmed;

	if (synchronous_commit == SYNCHRONOUS_COMMIT_OFF)
		return true;
	if (XLogNeedsFlush(lsn))
		return false;
	if (!SyncRepRequested() || SyncRepStandbyNames[0] == '\0')
		return true;

	LWLockAcquire(SyncRepLock, LW_SHARED);
	confirmed = WalSndCtl->lsn[mode];
	LWLockRelease(SyncRepLock);
	return lsn <= confirmed;
}

/*
 * Does an earlier commit's offset serve this claim?  That commit may have been
 * asynchronous, or local.  A commit record of our own follows it in WAL and
 * waits for both.  Without one, it must be durable already.
 */
static bool
is_covered(const RunClaims *run, const Claim *claim)
{
	if ((uint64) claim->needed > pg_atomic_read_u64(&claim->counter->cover))
		return false;
	if (TransactionIdIsValid(GetTopTransactionIdIfAny()) && XactLastRecEnd != 0)
		return true;

	/* Pairs with the order of writes in publish_covers(). */
	pg_read_barrier();
	return is_durable(pg_atomic_read_u64(&run->shared->cover_lsn));
}

/* See that an offset covering the claim commits with the transaction, or did before. */
static void
settle_claim(RunClaims *run, Claim *claim)
{
	/* A subscriber does not get the rows of an aborted subtransaction. */
	if (claim->written > 0 && !TransactionIdIsCurrentTransactionId(claim->written_by))
		claim->written = 0;

	if (claim->needed > claim->written && !is_covered(run, claim))
		write_offset(run, claim, offsets_insert);

	if (claim->written > 0 && claim->rows_seen > 1)
		offsets_prune(&(StoredOffset){run->key.run_id, claim->partition, claim->written,
									  claim->written_id, claim->written_drawn});

	/* Another extension's pre-commit callback may yet draw, and must come back here. */
	claim->safe = 0;
}

/*
 * Call after a draw past claim->safe, before anyone sees its keys.  They may be
 * stored by others though this transaction rolls back, so an offset is written
 * ahead where that is possible.
 */
void
claim_secure_draw(RunClaims *run, Claim *claim)
{
	claim->drawn = claim->padded = true;

	/* Acting on the mark must follow the insert that raised it. */
	claim->safe = (int64) pg_atomic_read_u64(&claim->counter->ahead);
	pg_memory_barrier();

	/* A rollback takes a new run with it, and would leave such rows orphaned. */
	if (run->is_new)
		claim->safe = PG_INT64_MAX;
	else if (claim->needed > claim->safe && offsets_can_insert_ahead())
	{
		write_offset(run, claim, offsets_insert_ahead);
		mark_raise(&claim->counter->ahead, claim->written);
		claim->safe = claim->written;
	}

	if (phase != RUNNING)
		settle_claim(run, claim);
}

/* Have the commit cover keys that were not drawn.  The counter is past them. */
void
claim_secure_move(RunClaims *run, Claim *claim, int64 used)
{
	claim->needed = Max(claim->needed, used);
	if (phase != RUNNING)
		settle_claim(run, claim);
}

/* A run's offsets, or with no key all, may be gone.  No one else is drawing. */
void
claims_distrust_offsets(const RunKey *key)
{
	ListCell *cell;

	counters_distrust_offsets(key);
	foreach (cell, runs)
	{
		RunClaims *run = lfirst(cell);

		if (key == NULL || key->run_id == run->key.run_id)
			for (Claim *claim = run->first; claim != NULL; claim = claim->next)
				claim->written = claim->safe = 0;
	}
}

static void
unpin_all(RunClaims *run)
{
	for (Claim *claim = run->first; claim != NULL; claim = claim->next)
		counters_unpin(&claim->counter->pins);
	if (run->shared != NULL)
		counters_unpin(&run->shared->pins);

	run->first = run->last = NULL;
	run->by_partition = NULL;
	run->recent_mask = 0;
	run->recent[0] = NULL;
	run->shared = NULL;
}

/* Did this transaction end the run, or drop the extension?  No other can have. */
static bool
has_ended(const RunClaims *run)
{
	const Keyspace *keyspace;

	if (!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(run->key.offsets_table)))
		return true;
	keyspace = keyspace_find(run->keyspace);
	return keyspace == NULL || keyspace->run_id != run->key.run_id;
}

static void
settle(void)
{
	List *ended = NIL;
	ListCell *cell;

	CommandCounterIncrement();
	foreach (cell, runs)
	{
		RunClaims *run = lfirst(cell);

		if (has_ended(run))
		{
			unpin_all(run);
			ended = lappend(ended, &run->key);
		}
		for (Claim *claim = run->first; claim != NULL; claim = claim->next)
			settle_claim(run, claim);
	}

	/* Here an error is still allowed.  Should the commit fail, this is an eviction. */
	if (phase == COMMITTING)
		counters_forget(ended);
}

/* The commit has finished: let other transactions lean on its offsets. */
static void
publish_covers(void)
{
	ListCell *cell;

	/* Subscriptions with origin = none do not get these rows. */
	if (replorigin_session_origin != InvalidRepOriginId)
		return;

	foreach (cell, runs)
	{
		RunClaims *run = lfirst(cell);

		for (Claim *claim = run->first; claim != NULL; claim = claim->next)
		{
			if (claim->written == 0)
				continue;
			mark_raise(&run->shared->cover_lsn, XactLastCommitEnd);
			pg_write_barrier();
			mark_raise(&claim->counter->cover, claim->written);

			/* Otherwise the first draw must still leave a row that says so. */
			if (claim->written_drawn)
				mark_raise(&claim->counter->ahead, claim->written);
		}
	}
}

static void
release(bool aborted)
{
	List *released = runs;
	List *rolled_back = NIL;
	ListCell *cell;

	runs = NIL;
	runs_by_id = NULL;
	foreach (cell, released)
	{
		RunClaims *run = lfirst(cell);

		if (aborted && run->is_new && run->shared != NULL)
			rolled_back = lappend(rolled_back, &run->key);
		unpin_all(run);
	}

	if (aborted)
	{
		counters_forget(rolled_back);
		counters_relieve_memory();
	}
	MemoryContextReset(claims_context);
}

static void
on_transaction_event(XactEvent event, void *arg)
{
	phase = event == XACT_EVENT_PRE_COMMIT	  ? COMMITTING
			: event == XACT_EVENT_PRE_PREPARE ? PREPARING
											  : RUNNING;
	if (runs == NIL)
		return;

	if (phase != RUNNING)
		settle();
	else
	{
		if (event == XACT_EVENT_COMMIT)
			publish_covers();
		release(event == XACT_EVENT_ABORT);
	}
}

void
claims_init(void)
{
	/* Unlike an AllocSet, this does not round each claim up to a power of 2. */
	claims_context = GenerationContextCreate(TopMemoryContext, "skgen claims",
											 ALLOCSET_DEFAULT_SIZES);
	RegisterXactCallback(on_transaction_event, NULL);
}
