/*
 * far_keys.c
 *		Moves a partition past a key far ahead of it, once the row is accepted.
 *
 * No rollback moves a partition back, and the key check runs before the unique
 * checks, the foreign keys and perhaps other CHECKs.  So a far key waits here
 * until its statement has ended, or until the commit if its table has deferred
 * constraints to check.  Meanwhile a fence keeps other transactions from drawing
 * it.  If its own transaction draws, that settles it at once, so that the drawn
 * key is the higher one, unless the row has yet to pass a foreign key.
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "lib/ilist.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "draw/block.h"
#include "stored/far_keys.h"
#include "stored/fences.h"
#include "stored/key_scan.h"

typedef struct RunPartition
{
	int64 run_id;
	int64 partition;
} RunPartition;

typedef struct PartitionEntry
{
	RunPartition key;
	dlist_head waiting;
} PartitionEntry;

/* What one subtransaction has put in one column and partition. */
typedef struct FarKeys
{
	dlist_node in_all;
	dlist_node in_partition;
	SubTransactionId subtransaction;
	const Claim *claim;
	KeyColumn column; /* without a table in logical replication */
	int64 lowest;
	int64 highest;
	Fence *fence;
	bool is_deferred;
} FarKeys;

/* Both are in order of arrival, and last until the transaction ends. */
static dlist_head all = DLIST_STATIC_INIT(all);
static HTAB *by_partition;
static FarKeys *latest; /* most likely to get the next key too */

/* How many running statements have noted far keys. */
static int open_statements;
static bool has_news;

static void
end_statement(void *unused)
{
	open_statements--;
}

/*
 * Call once before a statement's first far key.  Its memory tells when it has
 * ended, which the executor's hooks would not for COPY.
 */
void
far_keys_wait_for(MemoryContext statement)
{
	MemoryContextCallback *callback =
		MemoryContextAllocZero(statement, sizeof(MemoryContextCallback));

	callback->func = end_statement;
	MemoryContextRegisterResetCallback(statement, callback);
	open_statements++;
}

static dlist_head *
waiting_in(int64 run_id, int64 partition)
{
	PartitionEntry *entry;
	bool found;

	if (by_partition == NULL)
		by_partition = hash_create("skgen far keys", 8,
								   &(HASHCTL){.keysize = sizeof(RunPartition),
											  .entrysize = sizeof(PartitionEntry),
											  .hcxt = TopTransactionContext},
								   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	entry = hash_search(by_partition, &(RunPartition){run_id, partition}, HASH_ENTER,
						&found);
	if (!found)
		dlist_init(&entry->waiting);
	return &entry->waiting;
}

static bool
is_for(const FarKeys *far, const Claim *claim, const KeyColumn *column)
{
	return far->claim == claim && far->column.table == column->table &&
		   far->column.number == column->number;
}

static FarKeys *
entry_for(const RunKey *run, const Claim *claim, const KeyColumn *column)
{
	SubTransactionId current = GetCurrentSubTransactionId();
	dlist_head *waiting;
	dlist_iter place;
	FarKeys *far;

	if (latest != NULL && latest->subtransaction == current &&
		is_for(latest, claim, column))
		return latest;

	waiting = waiting_in(run->run_id, claim->partition);
	dlist_reverse_foreach(place, waiting)
	{
		far = dlist_container(FarKeys, in_partition, place.cur);
		if (far->subtransaction != current)
			break;
		if (is_for(far, claim, column))
			return far;
	}

	far = MemoryContextAlloc(TopTransactionContext, sizeof(FarKeys));
	*far = (FarKeys){.subtransaction = current,
					 .claim = claim,
					 .column = *column,
					 .lowest = PG_INT64_MAX,
					 .highest = PG_INT64_MIN,
					 .fence = fence_hold(run, claim->partition)};
	dlist_push_tail(&all, &far->in_all);
	dlist_push_tail(waiting, &far->in_partition);
	has_news = true;
	return far;
}

static void
forget(FarKeys *far)
{
	dlist_delete(&far->in_all);
	dlist_delete(&far->in_partition);
	fence_release(far->fence);
	pfree(far);
	latest = NULL;
}

/* A row is about to store the nth key of the claim's partition. */
void
far_keys_note(DrawState *draw, Claim *claim, const KeyColumn *column, int64 nth)
{
	FarKeys *far = latest = entry_for(&draw->run->key, claim, column);
	int64 key = claim->range.first_key + (nth - 1);

	far->lowest = Min(far->lowest, key);
	far->highest = Max(far->highest, key);

	/* Have our own next draw come to far_keys_settle_for_draw(). */
	claim->secured = 0;

	/*
	 * A draw reserves keys and then looks for a fence, and we do the reverse.  So
	 * if it has missed our fence, we see that it has reserved our key.
	 */
	fence_include(far->fence, nth);
	if (nth <= counter_reserved(claim->counter))
		draw_stored_key(draw, claim, nth);
}

/*
 * Move past the keys that the table really holds: ON CONFLICT drops a row without
 * an error.  Returns the highest, or one below the lowest.
 */
static int64
pass_stored(const FarKeys *far)
{
	const Keyspace *keyspace = keyspace_find(far->column.keyspace);
	int64 key = far->highest;
	int64 partition;
	DrawState draw;
	Claim *claim;

	if (keyspace == NULL || keyspace->kind == KIND_SERIES)
		return key;
	if (OidIsValid(far->column.table))
		key_scan_highest(&far->column, far->lowest - 1, &key, NULL);

	/* A restore may have replaced the keyspace, so locate the key anew. */
	if (key >= far->lowest && layout_locate(&keyspace->layout, key, &partition))
	{
		/* Unlike draw_open(), this works if the transaction has since gone read-only.
		 */
		handle_open(&draw.handle, keyspace->name, SKGEN_ITSELF, RIGHT_DRAW, DrawLock);
		draw.run = claims_on_run(draw.handle.keyspace);
		claim = draw_take_claim(&draw, partition);
		draw_stored_key(&draw, claim, key - claim->range.first_key + 1);
	}
	return key;
}

/* Foreign keys and deferrable unique constraints are checked by triggers. */
static bool
awaits_triggers(const FarKeys *far)
{
	return OidIsValid(far->column.table) && AfterTriggerPendingOnRel(far->column.table);
}

/* Call between statements, nested ones included. */
pg_attribute_hot void
far_keys_settle_ended(void)
{
	dlist_node *node;

	if (likely(!has_news) || open_statements > 0)
		return;

	/* Telling another Citus node runs a statement, which would come back here. */
	has_news = false;

	/* The deferred ones stay at the head of the list. */
	for (node = all.head.prev; node != &all.head;)
	{
		FarKeys *far = dlist_container(FarKeys, in_all, node);

		if (far->is_deferred)
			break;
		node = node->prev;
		if (!awaits_triggers(far))
		{
			pass_stored(far);
			forget(far);
		}
	}
	while ((node = node->next) != &all.head)
		dlist_container(FarKeys, in_all, node)->is_deferred = true;
}

void
far_keys_settle_all(void)
{
	has_news = false;
	while (!dlist_is_empty(&all))
	{
		FarKeys *far = dlist_head_element(FarKeys, in_all, &all);

		pass_stored(far);
		forget(far);
	}
}

/* The transaction has drawn from the claim.  True if a stored key is now above. */
pg_attribute_hot bool
far_keys_settle_for_draw(const Keyspace *keyspace, const Claim *claim,
						 int64 used_before)
{
	dlist_mutable_iter place;
	int64 largest_block =
		keyspace->block_size > 0 ? keyspace->block_size : MAX_PACED_BLOCK;
	bool is_above = false;

	if (likely(dlist_is_empty(&all)))
		return false;

	dlist_foreach_modify(place, waiting_in(keyspace->run_id, claim->partition))
	{
		FarKeys *far = dlist_container(FarKeys, in_partition, place.cur);
		int64 key;

		if (far->highest - claim->range.first_key - used_before >= largest_block &&
			awaits_triggers(far))
			continue;

		key = pass_stored(far);
		is_above |= key >= far->lowest && key - claim->range.first_key >= used_before;

		/* COPY may not have written its latest rows yet. */
		if (key == far->highest || open_statements == 0)
			forget(far);
	}
	return is_above;
}

/* Those of a subtransaction and of its children are the last in the list. */
static void
forget_since(SubTransactionId first)
{
	while (!dlist_is_empty(&all))
	{
		FarKeys *far = dlist_tail_element(FarKeys, in_all, &all);

		if (far->subtransaction < first)
			break;
		forget(far);
	}
}

static void
on_subtransaction_event(SubXactEvent event, SubTransactionId subtransaction,
						SubTransactionId parent, void *arg)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		forget_since(subtransaction);
}

static pg_attribute_hot void
on_transaction_event(XactEvent event, void *arg)
{
	if (likely(by_partition == NULL))
		return;

	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		far_keys_settle_all();
	else
	{
		forget_since(InvalidSubTransactionId);
		by_partition = NULL;
		has_news = false;
	}
}

void
far_keys_init(void)
{
	RegisterXactCallback(on_transaction_event, NULL);
	RegisterSubXactCallback(on_subtransaction_event, NULL);
}
