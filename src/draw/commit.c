/*
 * commit.c
 *		Writes the reservations and offsets that cover a transaction's keys.
 *
 * This file keeps two invariants.  Before a key is returned, a reservation that
 * covers it is in WAL.  And an offset that covers it commits with, or before, the
 * transaction that drew it.  docs/design.md has the argument.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "replication/origin.h"
#include "replication/syncrep.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/lwlock.h"
#include "utils/portal.h"
#include "utils/syscache.h"

#include "catalog/listeners.h"
#include "catalog/offsets.h"
#include "catalog/reservations.h"
#include "draw/block.h"
#include "draw/draw.h"
#include "draw/sweep.h"

/* Past RUNNING, the callback that settles the claims has been called. */
static enum
{
	RUNNING,
	COMMITTING,
	PREPARING
} phase;

/* The library was loaded in this transaction, perhaps too late for that callback. */
static bool may_miss_commit;

/* Where a new block that starts with the claim's last key would end. */
static int64
end_of_block(const RunClaims *run, Claim *claim)
{
	return claim->needed + block_padding(claim->counter, run->block_size,
										 claim->range.capacity, claim->needed);
}

/* Reserve a block.  Returns how far the claim may draw without another. */
static int64
reserve(RunClaims *run, const Keyspace *keyspace, Claim *claim)
{
	Reservation reservation = {run->key.run_id, claim->partition,
							   end_of_block(run, claim)};
	BlockNumber page;

	if (!reservations_insert(&reservation, &page))
		return PG_INT64_MAX;

	claim->has_reserved = true;
	sweep_note_page(run, page);
	NOTIFY_LISTENERS(reserved, keyspace, XactLastRecEnd);
	counter_note_reservation(run->shared, claim->counter, reservation.used);
	return reservation.used;
}

/* Write an offset that covers the claim and all of its counter's reservations. */
static void
write_offset(CatalogWriter *writer, RunClaims *run, Claim *claim)
{
	StoredOffset offset = {.run_id = run->key.run_id,
						   .partition = claim->partition,
						   .used = counter_reserved(claim->counter),
						   .drawn = claim->drawn};

	/* No one will lean on a prepared transaction's row, so a block would be wasted. */
	if (offset.used < claim->needed)
		offset.used = claim->padded && phase != PREPARING ? end_of_block(run, claim)
														  : claim->needed;

	offsets_write(writer, &offset);
	if (!claim->found_no_offset)
		offsets_prune(&offset);

	claim->written = offset.used;
	claim->written_by = GetCurrentTransactionId();
	claim->written_drawn = offset.drawn;
	claim->has_reserved = claim->found_no_offset = false;
	run->wrote_offset = true;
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
earlier_commit_suffices(const RunClaims *run, const Claim *claim)
{
	if (claim->needed > counter_committed(claim->counter))
		return false;
	if (TransactionIdIsValid(GetTopTransactionIdIfAny()) && XactLastRecEnd != 0)
		return true;
	return is_durable(counters_commit_end(run->shared));
}

/*
 * See that offsets covering the claims from "first" on commit with the transaction,
 * or did before.  "last" may be NULL.
 */
static pg_attribute_hot void
settle_claims(RunClaims *run, Claim *first, const Claim *last)
{
	CatalogWriter writer = {.table = &offsets_table};

	for (Claim *claim = first; claim != NULL;
		 claim = claim != last ? claim->next : NULL)
	{
		claim->written = claim_written(claim);
		if (claim->has_reserved ||
			(claim->needed > claim->written && !earlier_commit_suffices(run, claim)))
			write_offset(&writer, run, claim);

		/* Another extension's pre-commit callback may yet draw, and must come here. */
		claim->secured = 0;
	}

	catalog_write_end(&writer);
	if (run->wrote_offset)
		sweep_run(run);
}

/*
 * Is a client's statement running?  Then the commit has not begun.  A procedure's
 * portal stays active while it commits, but loses its resource owner first.
 */
static bool
is_within_statement(void)
{
	Portal portal = GetPortalByName("");

	return portal != NULL && portal->status == PORTAL_ACTIVE &&
		   portal->resowner != NULL;
}

/*
 * Settle a claim now if our callback will not.  It has run already if another
 * extension's is drawing.  If that draw also loaded the library, ours was
 * registered too late; as nothing tells whether a commit is under way, assume so.
 */
static pg_attribute_hot void
settle_if_late(RunClaims *run, Claim *claim)
{
	if (unlikely(may_miss_commit) && is_within_statement())
		may_miss_commit = false;

	/* A parallel query can write no offset, so its keys have only their reservation. */
	if (unlikely(phase != RUNNING || may_miss_commit) && !IsInParallelMode())
		settle_claims(run, claim, claim);
}

/*
 * Call after a draw past claim->secured, before anyone sees its keys.  Others may
 * store them though this transaction rolls back, so they must be reserved.
 */
pg_attribute_hot void
commit_secure_draw(RunClaims *run, const Keyspace *keyspace, Claim *claim)
{
	claim->drawn = claim->padded = true;

	/* Whatever we go on to put in WAL must follow the reservation behind the mark. */
	claim->secured = counter_reserved(claim->counter);
	pg_memory_barrier();

	/* A rollback takes a new run with it, and no one would delete its reservations. */
	if (run->is_new)
		claim->secured = PG_INT64_MAX;
	else if (claim->needed > claim->secured)
		claim->secured = reserve(run, keyspace, claim);

	settle_if_late(run, claim);
}

/* Have the commit cover keys that were not drawn.  The counter is past them. */
void
commit_secure_move(RunClaims *run, Claim *claim, int64 used)
{
	claim->needed = Max(claim->needed, used);
	settle_if_late(run, claim);
}

static bool
catalog_exists(const RunClaims *run)
{
	return SearchSysCacheExists1(RELOID, ObjectIdGetDatum(run->key.catalog));
}

/* Did this transaction end the run, or drop the extension? */
static bool
has_ended(const RunClaims *run)
{
	const Keyspace *keyspace;

	if (run->current_in == keyspace_generation)
		return false;
	if (!catalog_exists(run))
		return true;
	keyspace = keyspace_find(run->keyspace);
	return keyspace == NULL || keyspace->run_id != run->key.run_id;
}

static void
settle(void)
{
	List *ended = NIL;
	bool may_leave_reservations = false;

	CommandCounterIncrement();
	for (RunClaims *run = claims_runs(); run != NULL; run = run->next)
	{
		run->has_ended = has_ended(run);
		if (run->has_ended)
		{
			claims_drop(run);
			ended = lappend(ended, &run->key);
			may_leave_reservations |= !run->is_new && catalog_exists(run);
			continue;
		}

		settle_claims(run, run->first, NULL);
	}
	if (may_leave_reservations)
		sweep_ended_runs();

	/* Here an error is still allowed.  Should the commit fail, this is an eviction. */
	if (phase == COMMITTING)
		counters_forget(ended);
}

/* The commit has finished: let other transactions lean on its offsets. */
static void
publish_offsets(void)
{
	/* Subscriptions with origin = none do not get these rows. */
	if (replorigin_session_origin != InvalidRepOriginId)
		return;

	for (RunClaims *run = claims_runs(); run != NULL; run = run->next)
	{
		for (Claim *claim = run->first; claim != NULL; claim = claim->next)
			if (claim_written(claim) > 0)
				counter_note_commit(run->shared, claim->counter, claim->written,
									XactLastCommitEnd);
	}
}

static pg_attribute_hot void
on_transaction_event(XactEvent event, void *arg)
{
	may_miss_commit = false;
	phase = event == XACT_EVENT_PRE_COMMIT	  ? COMMITTING
			: event == XACT_EVENT_PRE_PREPARE ? PREPARING
											  : RUNNING;
	if (claims_runs() == NULL)
		return;

	draw_last.keyspace = NULL;
	if (phase != RUNNING)
	{
		settle();
		return;
	}

	if (event == XACT_EVENT_COMMIT)
		publish_offsets();
	else
		for (RunClaims *run = claims_runs(); run != NULL; run = run->next)
			sweep_leave_to_others(run);
	claims_release(event == XACT_EVENT_ABORT);
}

void
commit_init(void)
{
	may_miss_commit = IsTransactionState() && !is_within_statement();
	RegisterXactCallback(on_transaction_event, NULL);
}
