/*
 * events.c
 *		Tells the ledger and the consumers' tables what happens to transactions
 *		and keyspaces.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"

#include "catalog/listeners.h"
#include "draw/claims.h"
#include "horizon/horizon.h"
#include "horizon/ledger.h"
#include "horizon/positions.h"
#include "horizon/prepared.h"
#include "horizon/spans.h"

/* Another extension's callback may yet draw after ours has stored the notes. */
static bool preparing;

static bool noted_arrival; /* one note serves the whole transaction */

/* It has moved a partition or begun a run, for which nothing is reserved. */
static bool rests_on_commit;

static void
keep_if_preparing(Note note)
{
	if (unlikely(preparing))
		prepared_store_note(note);
}

static pg_attribute_hot void
on_drawing(const Keyspace *keyspace, Claim *claim)
{
	keep_if_preparing(ledger_note_draw(keyspace, claim->counter, claim->range));
}

/* Once a claim has keys, its partition has been noted. */
static void
on_moving(const Keyspace *keyspace, Claim *claim, int64 used, bool is_stored)
{
	rests_on_commit |= used > counter_reserved(claim->counter);
	if (claim->needed == 0)
		keep_if_preparing(ledger_note(keyspace->id, NOTE_MOVE, claim->range.first_key));
}

static void
on_offset_arrived(int64 run_id, int64 partition)
{
	if (!noted_arrival)
		keep_if_preparing(ledger_note(0, NOTE_ARRIVAL, 0));
	noted_arrival = true;
}

static void
on_reserved(const Keyspace *keyspace, XLogRecPtr end)
{
	ledger_rest_on(end);
}

/*
 * The next run goes on just after this one's last key.  Once the counters are
 * gone, a reader that still sees this run would take the rest of the last block
 * for skipped, so hold it back at that key.
 */
static void
on_run_ending(const Keyspace *keyspace)
{
	int64 last_key;

	if (spans_store(keyspace, &last_key) && last_key < PG_INT64_MAX)
		keep_if_preparing(ledger_note(keyspace->id, NOTE_DRAW, last_key + 1));
}

static void
on_run_begun(const Keyspace *keyspace)
{
	rests_on_commit = true;
}

static void
on_discarding(const Keyspace *keyspace)
{
	consumers_delete_all(keyspace);
	spans_delete_all(keyspace);
}

static void
settle_notes(XactEvent event)
{
	if (event == XACT_EVENT_COMMIT && rests_on_commit)
		ledger_rest_on(XactLastCommitEnd);

	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT)
		ledger_end_transaction(GetTopFullTransactionIdIfAny());
	else if (event == XACT_EVENT_PRE_PREPARE)
		prepared_store_notes();
	else if (event == XACT_EVENT_PREPARE)
		ledger_end_transaction(InvalidFullTransactionId);
}

static pg_attribute_hot void
on_transaction_event(XactEvent event, void *arg)
{
	preparing = event == XACT_EVENT_PRE_PREPARE;
	noted_arrival = false;
	if (ledger_has_own_notes())
		settle_notes(event);
	if (event != XACT_EVENT_PRE_COMMIT)
		rests_on_commit = false;
	if (event == XACT_EVENT_ABORT)
		ledger_relieve_memory();
}

void
horizon_init(void)
{
	static const KeyspaceListener listener = {.drawing = on_drawing,
											  .moving = on_moving,
											  .offset_arrived = on_offset_arrived,
											  .reserved = on_reserved,
											  .run_ending = on_run_ending,
											  .run_begun = on_run_begun,
											  .discarding = on_discarding};

	ledger_init();
	keyspace_listen(&listener);
	RegisterXactCallback(on_transaction_event, NULL);
}
