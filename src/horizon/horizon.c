/*
 * horizon.c
 *		skgen_horizon().
 *
 * The horizon of one snapshot can rise from call to call, as when a writer that
 * has no xid ends.  A statement that filtered its rows by one answer and
 * returned another would skip rows.  So each answer is remembered for as long as
 * the snapshot is in use.
 */
#include "postgres.h"

#include "access/xact.h"
#include "lib/ilist.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "arguments.h"
#include "catalog/handle.h"
#include "draw/local_partitions.h"
#include "horizon/holds.h"
#include "horizon/reach.h"
#include "horizon/source.h"
#include "key_map.h"

/* For statements that ask through a function, and so leave no call site. */
#define SNAPSHOTS_REMEMBERED 16

/* What one snapshot has been told of one keyspace. */
typedef struct Reading
{
	int64 run_id;			   /* of the cached keyspace */
	const Keyspace *later_run; /* if the cache was behind, else NULL */
	Holds *holds;
	key_map_hash *horizons; /* by partition */
} Reading;

typedef struct Memo
{
	MemoryContext context;
	key_map_hash *readings; /* by keyspace id */

	/* The snapshot. */
	uint32 statement;
	TransactionId xmax;
	uint32 xcnt;
	TransactionId xip[FLEXIBLE_ARRAY_MEMBER];
} Memo;

/* A call in a plan or an expression, for as long as that is in memory. */
typedef struct CallSite
{
	dlist_node link;
	MemoryContextCallback at_end;
	KeyspaceHandle handle;
	uint32 statement; /* that last ran it */
} CallSite;

PG_FUNCTION_INFO_V1(skgen_horizon);

static dlist_head call_sites = DLIST_STATIC_INIT(call_sites);
static List *memos; /* of this transaction, the last one used first */

/*
 * Two statements can have equal snapshots though a writer with no xid has ended
 * between them, and the second must learn of it, or a function that waits for the
 * horizon would loop for ever.  Each statement has its own copy of the snapshot,
 * which its cursor and its stable functions share.  So number the copy, in a field
 * that only dirty snapshots use and that is zero in a new one.
 */
static uint32
statement_of(Snapshot snapshot)
{
	static uint32 statements;

	if (IsolationUsesXactSnapshot())
		return 0;
	while (snapshot->speculativeToken == 0)
		snapshot->speculativeToken = ++statements;
	return snapshot->speculativeToken;
}

static void
forget_memos(void *arg)
{
	memos = NIL;
}

static Memo *
create_memo(Snapshot snapshot, uint32 statement)
{
	MemoryContext context = AllocSetContextCreate(
		TopTransactionContext, "skgen horizons", ALLOCSET_DEFAULT_SIZES);
	size_t xip_size = snapshot->xcnt * sizeof(TransactionId);
	Memo *memo = MemoryContextAlloc(context, offsetof(Memo, xip) + xip_size);

	memo->context = context;
	memo->readings = key_map_create(context, 2, NULL);
	memo->statement = statement;
	memo->xmax = snapshot->xmax;
	memo->xcnt = snapshot->xcnt;
	if (xip_size > 0)
		memcpy(memo->xip, snapshot->xip, xip_size);
	return memo;
}

static bool
is_memo_of(const Memo *memo, Snapshot snapshot, uint32 statement)
{
	return memo->statement == statement && memo->xmax == snapshot->xmax &&
		   memo->xcnt == snapshot->xcnt &&
		   (memo->xcnt == 0 ||
			memcmp(memo->xip, snapshot->xip, memo->xcnt * sizeof(TransactionId)) == 0);
}

/* As a cursor's does, however many statements come between its fetches. */
static bool
has_call_site(const Memo *memo)
{
	dlist_iter iter;

	dlist_foreach(
		iter, &call_sites) if (dlist_container(CallSite, link, iter.cur)->statement ==
							   memo->statement) return memo->statement != 0;
	return false;
}

static void
forget_old_memos(void)
{
	for (int i = list_length(memos) - 1; i >= SNAPSHOTS_REMEMBERED; i--)
	{
		Memo *memo = list_nth(memos, i);

		if (has_call_site(memo))
			continue;
		memos = list_delete_nth_cell(memos, i);
		MemoryContextDelete(memo->context);
	}
}

static Memo *
memo_of(Snapshot snapshot)
{
	uint32 statement = statement_of(snapshot);
	MemoryContext caller;
	Memo *memo;
	ListCell *cell;

	foreach (cell, memos)
	{
		memo = lfirst(cell);
		if (is_memo_of(memo, snapshot, statement))
		{
			memmove(&memos->elements[1], &memos->elements[0],
					foreach_current_index(cell) * sizeof(ListCell));
			return linitial(memos) = memo;
		}
	}

	caller = MemoryContextSwitchTo(TopTransactionContext);
	if (memos == NIL)
	{
		MemoryContextCallback *callback = palloc0(sizeof(MemoryContextCallback));

		callback->func = forget_memos;
		MemoryContextRegisterResetCallback(TopTransactionContext, callback);
	}
	forget_old_memos();
	memo = create_memo(snapshot, statement);
	memos = lcons(memo, memos);
	MemoryContextSwitchTo(caller);
	return memo;
}

/* A later run leaves the earlier answers low but right, unless it has cycled. */
static bool
outlasts_run(const Reading *reading, const Keyspace *keyspace)
{
	return reading->holds->layout.starting_value <= keyspace->layout.starting_value;
}

/*
 * A commit is seen before its invalidations arrive, so a snapshot can be newer
 * than the cache.  Then no note keeps the ended run's last block out of the next.
 */
static const Keyspace *
find_later_run(const Keyspace *keyspace)
{
	Keyspace latest;

	if (!keyspace_read_row(keyspace->name, &latest) || latest.id != keyspace->id ||
		latest.run_id == keyspace->run_id)
		return NULL;
	return memcpy(palloc(sizeof(Keyspace)), &latest, sizeof(Keyspace));
}

static Reading *
reading_of(const Keyspace *keyspace, Snapshot snapshot)
{
	Memo *memo = memo_of(snapshot);
	KeyMapEntry *entry = key_map_lookup(memo->readings, keyspace->id);
	Reading *earlier = entry != NULL ? entry->pointer : NULL;
	MemoryContext caller;
	Reading *reading;
	bool found;

	if (earlier != NULL && earlier->run_id == keyspace->run_id)
		return earlier;

	source_check(keyspace, snapshot);
	caller = MemoryContextSwitchTo(memo->context);
	reading = palloc(sizeof(Reading));
	reading->run_id = keyspace->run_id;
	reading->later_run = find_later_run(keyspace);
	if (reading->later_run != NULL)
		keyspace = reading->later_run;
	reading->holds = holds_create(keyspace, &keyspace->layout);
	reading->horizons = earlier != NULL && outlasts_run(earlier, keyspace)
							? earlier->horizons
							: key_map_create(memo->context, 2, NULL);
	key_map_insert(memo->readings, keyspace->id, &found)->pointer = reading;
	MemoryContextSwitchTo(caller);
	return reading;
}

static void
end_call_site(void *site)
{
	dlist_delete(&((CallSite *) site)->link);
}

static CallSite *
call_site_of(FmgrInfo *flinfo)
{
	CallSite *site = flinfo->fn_extra;

	if (site == NULL)
	{
		AcceptInvalidationMessages();
		site = flinfo->fn_extra =
			MemoryContextAllocZero(flinfo->fn_mcxt, sizeof(CallSite));
		site->at_end = (MemoryContextCallback){.func = end_call_site, .arg = site};
		MemoryContextRegisterResetCallback(flinfo->fn_mcxt, &site->at_end);
		dlist_push_head(&call_sites, &site->link);
	}
	return site;
}

/*
 * This takes no lock on the keyspace, or it would queue behind a change that is
 * waiting for a writer.  A run that ends after the snapshot leaves a note.
 */
static const Keyspace *
open_keyspace(KeyspaceHandle *handle, FunctionCallInfo fcinfo)
{
	if (handle_is_current(handle, GetUserId()) &&
		keyspace_arg_is(fcinfo, handle->keyspace->name))
		return handle->keyspace;
	return source_open(handle, keyspace_name_arg(fcinfo), RIGHT_SEE, NoLock);
}

Datum
skgen_horizon(PG_FUNCTION_ARGS)
{
	int64 partition = required_int64_arg(fcinfo, 1, "partition");
	CallSite *site = call_site_of(fcinfo->flinfo);
	const Keyspace *keyspace = open_keyspace(&site->handle, fcinfo);
	Snapshot snapshot = source_snapshot(keyspace);
	Reading *reading = reading_of(keyspace, snapshot);
	const KeyMapEntry *known = key_map_lookup(reading->horizons, partition);
	int64 key;
	bool found;

	site->statement = statement_of(snapshot);
	if (known != NULL)
		PG_RETURN_INT64(known->key);

	if (reading->later_run != NULL)
		keyspace = reading->later_run;
	(void) keyspace_range(keyspace, partition);
	local_partitions_require(keyspace, partition);
	key = reach_to_keep(keyspace, partition, snapshot);
	if (!holds_lower(reading->holds, snapshot, partition, &key))
		holds_report_too_old(keyspace);
	key_map_insert(reading->horizons, partition, &found)->key = key;
	PG_RETURN_INT64(key);
}
