/*
 * commit.c
 *		Writes the offsets that cover a transaction's keys.
 *
 * This file keeps the invariant: a stored offset that covers a key commits
 * with, or before, the transaction that drew the key.  docs/design.md has the
 * argument.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "replication/origin.h"
#include "replication/syncrep.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/lwlock.h"
#include "utils/syscache.h"

#include "catalog/listeners.h"
#include "catalog/offsets.h"
#include "draw/block.h"
#include "draw/commit.h"

/* Past RUNNING, the callback that settles the claims has been called. */
static enum
{
	RUNNING,
	COMMITTING,
	PREPARING
} phase;

/* Write an offset that reaches at least as far as the claim needs. */
static void
write_offset(RunClaims *run, Claim *claim, void (*insert)(StoredOffset *))
{
	StoredOffset offset = {.run_id = run->key.run_id,
						   .partition = claim->partition,
						   .used = counter_reserved(claim->counter),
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
	if (claim->needed > counter_committed(claim->counter))
		return false;
	if (TransactionIdIsValid(GetTopTransactionIdIfAny()) && XactLastRecEnd != 0)
		return true;
	return is_durable(counters_commit_end(run->shared));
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
	claim->secured = 0;
}

/*
 * Call after a draw past claim->secured, before anyone sees its keys.  They may be
 * stored by others though this transaction rolls back, so an offset is written
 * ahead where that is possible.
 */
void
commit_secure_draw(RunClaims *run, const Keyspace *keyspace, Claim *claim)
{
	claim->drawn = claim->padded = true;

	/* Acting on the mark must follow the insert that raised it. */
	claim->secured = counter_reserved(claim->counter);
	pg_memory_barrier();

	/* A rollback takes a new run with it, and would leave such rows orphaned. */
	if (run->is_new)
		claim->secured = PG_INT64_MAX;
	else if (claim->needed > claim->secured && offsets_can_insert_ahead())
	{
		write_offset(run, claim, offsets_insert_ahead);
		NOTIFY_LISTENERS(reserved, keyspace, XactLastRecEnd);
		counter_raise_reserved(claim->counter, claim->written);
		claim->secured = claim->written;
	}

	if (phase != RUNNING)
		settle_claim(run, claim);
}

/* Have the commit cover keys that were not drawn.  The counter is past them. */
void
commit_secure_move(RunClaims *run, Claim *claim, int64 used)
{
	claim->needed = Max(claim->needed, used);
	if (phase != RUNNING)
		settle_claim(run, claim);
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
	foreach (cell, claims_runs())
	{
		RunClaims *run = lfirst(cell);

		if (has_ended(run))
		{
			claims_drop(run);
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
publish_offsets(void)
{
	ListCell *cell;

	/* Subscriptions with origin = none do not get these rows. */
	if (replorigin_session_origin != InvalidRepOriginId)
		return;

	foreach (cell, claims_runs())
	{
		RunClaims *run = lfirst(cell);

		for (Claim *claim = run->first; claim != NULL; claim = claim->next)
		{
			if (claim->written == 0)
				continue;
			counter_note_commit(run->shared, claim->counter, claim->written,
								XactLastCommitEnd);

			/* Otherwise the first draw must still leave a row that says so. */
			if (claim->written_drawn)
				counter_raise_reserved(claim->counter, claim->written);
		}
	}
}

static void
on_transaction_event(XactEvent event, void *arg)
{
	phase = event == XACT_EVENT_PRE_COMMIT	  ? COMMITTING
			: event == XACT_EVENT_PRE_PREPARE ? PREPARING
											  : RUNNING;
	if (claims_runs() == NIL)
		return;

	if (phase != RUNNING)
		settle();
	else
	{
		if (event == XACT_EVENT_COMMIT)
			publish_offsets();
		claims_release(event == XACT_EVENT_ABORT);
	}
}

void
commit_init(void)
{
	RegisterXactCallback(on_transaction_event, NULL);
}
