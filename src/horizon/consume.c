/*
 * consume.c
 *		skgen_consume() and skgen_drop_consumer().
 *
 * Callers of one consumer take turns under a lock that lasts as long as their
 * change to its positions is in doubt.  Each reads the latest positions, but
 * goes only as far as the horizon of its own snapshot.
 */
#include "postgres.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "storage/lock.h"

#include "arguments.h"
#include "draw/local_partitions.h"
#include "horizon/batches.h"
#include "horizon/holds.h"
#include "horizon/moved.h"
#include "horizon/positions.h"
#include "horizon/reach.h"
#include "horizon/source.h"
#include "horizon/spans.h"

#define MAX_NAME_BYTES 255

/* SQL's advisory locks have 1 or 2 in this place. */
#define CONSUMER_LOCK_SPACE 0x736B

typedef struct Call
{
	const Keyspace *keyspace;
	Snapshot snapshot;
	bool waited; /* for another caller, while the snapshot aged */
	Consumer consumer;

	uint64 keys_left; /* of max_keys */
	List *batches;

	/* The run being read. */
	const Run *run;
	Holds *holds;
	int64 spans_seen;
	bool held_back; /* some keys lie above the horizon */
	bool cut_short; /* not all partitions have been given their due */
} Call;

PG_FUNCTION_INFO_V1(skgen_consume);
PG_FUNCTION_INFO_V1(skgen_drop_consumer);

static text *
consumer_name_arg(FunctionCallInfo fcinfo)
{
	text *name = DatumGetTextPP(required_arg(fcinfo, 1, "consumer"));
	size_t length = VARSIZE_ANY_EXHDR(name);

	if (length == 0 || length > MAX_NAME_BYTES)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid consumer name"),
				errdetail("It is %zu bytes long.", length),
				errhint("Use a name of 1 to %d bytes.", MAX_NAME_BYTES));
	return name;
}

static uint64
max_keys_arg(FunctionCallInfo fcinfo)
{
	if (PG_ARGISNULL(2))
		return PG_UINT64_MAX;
	if (PG_GETARG_INT64(2) < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("max_keys must not be negative"),
				errhint("Give NULL for no limit."));
	return PG_GETARG_INT64(2);
}

/* The keyspace's lock keeps its run from ending under the positions. */
static const Keyspace *
open_keyspace(FunctionCallInfo fcinfo, const char *action)
{
	const char *name = keyspace_name_arg(fcinfo);
	const Keyspace *keyspace;

	rights_require_writable(action, name);
	keyspace = source_open(&(KeyspaceHandle){0}, name, RIGHT_DRAW, DrawLock);
	keyspace_require_keys(keyspace);
	return keyspace;
}

/* Returns whether it had to wait. */
static bool
lock_consumer(const Keyspace *keyspace, const text *name)
{
	uint64 hash = hash_bytes_extended((const unsigned char *) VARDATA_ANY(name),
									  VARSIZE_ANY_EXHDR(name), keyspace->id);
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, (uint32) (hash >> 32), (uint32) hash,
						 CONSUMER_LOCK_SPACE);
	if (LockAcquire(&tag, ExclusiveLock, false, true) != LOCKACQUIRE_NOT_AVAIL)
		return false;
	(void) LockAcquire(&tag, ExclusiveLock, false, false);
	return true;
}

static bool
is_local(const Call *call, const Span *span)
{
	return local_partitions_include(
		call->keyspace, Max(span->partition, call->run->layout.first_partition));
}

/* Returns false if the snapshot has grown too old through no fault of the caller's. */
static bool
find_horizon(Call *call, const Span *span, int64 *key)
{
	*key = call->run->has_ended
			   ? span->last_key
			   : reach_of(call->keyspace, span->partition, call->snapshot);

	if (holds_lower(call->holds, call->snapshot, span->partition, key))
		return true;
	if (!call->waited)
		holds_report_too_old(call->keyspace);
	return false;
}

/* A guess is mostly keys that were never drawn, and would take for ever in pieces. */
static void
add_batch(Call *call, Span keys)
{
	Batch *batch = palloc(sizeof(Batch));
	uint64 count = keys_between(keys.first_key, keys.last_key);

	if (count > call->keys_left && !keys.is_guess)
		keys.last_key = keys.first_key + (int64) (call->keys_left - 1);
	call->keys_left -= Min(count, call->keys_left);

	*batch = (Batch){call->run->number, keys};
	call->batches = lappend(call->batches, batch);

	/* The next call begins with the next partition, so that none is starved. */
	if (call->keys_left == 0)
		call->consumer.next_partition =
			keys.partition < PG_INT64_MAX ? keys.partition + 1 : 0;
}

static void
consume_span(Call *call, Span span)
{
	int64 position = PG_INT64_MIN;
	int64 horizon;

	call->spans_seen++;
	position_read(&call->consumer, call->run->number, span.partition, &position);
	position = Max(position, span.first_key - 1);
	if (position >= span.last_key)
		return;

	if (!is_local(call, &span) || !find_horizon(call, &span, &horizon))
	{
		call->cut_short = true;
		return;
	}

	call->held_back |= horizon < span.last_key;
	if (horizon > position)
		add_batch(call, (Span){span.partition, position + 1, horizon, span.is_guess});
}

static void
consume_partitions(Call *call, int64 first, int64 last)
{
	SpanScan scan;
	Span span;

	if (call->keys_left == 0)
		return;

	spans_begin(&scan, call->keyspace, call->run, first, last);
	while (call->keys_left > 0 && spans_next(&scan, &span))
		consume_span(call, span);
	spans_end(&scan);
}

/* Read the partitions that have moved, or with no such list, all. */
static void
consume_run(Call *call, const Run *run, const Moved *moved)
{
	int64 start = call->consumer.next_partition;

	call->run = run;
	call->holds = holds_create(call->keyspace, &run->layout);
	call->spans_seen = 0;
	call->held_back = call->cut_short = false;

	if (moved != NULL)
		for (int64 n = 0, first = moved_find(moved, start); n < moved->count; n++)
		{
			int64 partition = moved->partitions[(first + n) % moved->count];

			consume_partitions(call, partition, partition);
		}
	else if (start > 0)
	{
		consume_partitions(call, start, PG_INT64_MAX);
		consume_partitions(call, MANY_PARTITIONS, start - 1);
	}
	else
		consume_partitions(call, MANY_PARTITIONS, PG_INT64_MAX);

	call->cut_short |= call->keys_left == 0;
}

/*
 * Read the current run, and move the consumer's epoch up where that will save
 * the next call some work.  A partition that was held back must still count as
 * moved then.  It will if its holder is open, or ended in the new epoch or
 * later; but a prepared transaction leaves no entry when it commits.
 */
static void
consume_current_run(Call *call, const Run *run)
{
	Consumer *consumer = &call->consumer;
	uint64 epoch = ledger_next_epoch();
	Moved *moved = moved_since(consumer);

	consume_run(call, run, moved);
	if (call->cut_short || call->holds->has_prepared ||
		!moved_wants_new_epoch(moved, call->spans_seen, call->batches != NIL))
		return;

	consumer->ledger = ledger_identity();
	consumer->epoch = epoch;
	if (call->holds->search.earliest_epoch != 0)
		consumer->epoch = Min(epoch, call->holds->search.earliest_epoch);
}

static void
consume_runs(Call *call)
{
	bool all_read = true;
	ListCell *cell;

	foreach (cell, spans_runs_from(call->keyspace, call->consumer.run))
	{
		const Run *run = lfirst(cell);

		if (all_read)
			call->consumer.run = run->number;
		if (run->has_ended)
			consume_run(call, run, NULL);
		else
			consume_current_run(call, run);
		all_read &= !call->held_back && !call->cut_short;
	}
}

static bool
has_changed(const Consumer *before, const Consumer *after)
{
	return before->run != after->run ||
		   before->next_partition != after->next_partition ||
		   before->ledger != after->ledger || before->epoch != after->epoch;
}

/* A call that finds nothing usually writes nothing, and so takes no xid. */
static void
store_progress(const Call *call, const Consumer *before)
{
	const Consumer *consumer = &call->consumer;
	ListCell *cell;

	if (before->version == 0 || has_changed(before, consumer))
		consumer_write(consumer);
	if (consumer->run != before->run)
		positions_delete_earlier_runs(consumer);

	foreach (cell, call->batches)
	{
		const Batch *batch = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (batch->run >= consumer->run)
			position_write(consumer, batch->run, batch->keys.partition,
						   batch->keys.last_key);
		if (batch->run == call->keyspace->run)
			reach_commit(call->keyspace, batch->keys.partition, batch->keys.last_key);
	}

	/* The same statement may call again. */
	CommandCounterIncrement();
}

static List *
consume(const Request *request)
{
	Call call = {.keyspace = request->keyspace,
				 .snapshot = source_snapshot(request->keyspace),
				 .keys_left = request->max_keys};
	Consumer before;

	source_check(call.keyspace, call.snapshot);
	call.waited = lock_consumer(call.keyspace, request->consumer);
	call.consumer = before =
		consumer_read(call.keyspace, PointerGetDatum(request->consumer));

	consume_runs(&call);
	store_progress(&call, &before);
	return call.batches;
}

Datum
skgen_consume(PG_FUNCTION_ARGS)
{
	Request request;

	request.consumer = consumer_name_arg(fcinfo);
	request.max_keys = max_keys_arg(fcinfo);
	request.keyspace = open_keyspace(fcinfo, "consume from");
	batches_return(fcinfo, &request, consume);
	return (Datum) 0;
}

Datum
skgen_drop_consumer(PG_FUNCTION_ARGS)
{
	const text *name = consumer_name_arg(fcinfo);
	const Keyspace *keyspace = open_keyspace(fcinfo, "drop a consumer of");
	Consumer consumer;

	(void) lock_consumer(keyspace, name);
	consumer = consumer_read(keyspace, PointerGetDatum(name));
	consumer_delete(&consumer);
	CommandCounterIncrement();
	PG_RETURN_BOOL(consumer.version != 0);
}
