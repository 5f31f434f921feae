/*
 * consumers_view.c
 *		The function behind skgen_consumers.
 *
 * A consumer is behind by all that has been drawn, not by what lies below the
 * horizon.  So the view also shows one that an open transaction holds back.  It
 * leaves out skipped keys that the consumer will pass only after the next draw, or
 * one that has caught up would seem to have stopped.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "adopt/inserters.h"
#include "horizon/moved.h"
#include "horizon/positions.h"
#include "horizon/reach.h"
#include "horizon/spans.h"
#include "key_map.h"

/* A partition, over all the runs that the consumer has yet to finish. */
typedef struct Lag
{
	int64 partition;
	int64 last_key;
	uint64 keys_behind;
} Lag;

PG_FUNCTION_INFO_V1(skgen_list_consumers);

/* The last key that the consumer will come to, if no one draws again. */
static int64
last_key_due(const Consumer *consumer, const Moved *moved, const Run *run,
			 const Span *span)
{
	if (run->has_ended)
		return span->last_key;
	if (moved != NULL && !moved_includes(moved, span->partition))
		return span->first_key - 1;
	return reach_of(consumer->keyspace, span->partition, NULL);
}

static void
add_span(Lag *lag, const Consumer *consumer, const Moved *moved, const Run *run,
		 const Span *span)
{
	int64 position = span->first_key - 1;
	int64 due;
	uint64 behind;

	if (position_read(consumer, run->number, span->partition, &position))
		lag->last_key = position;
	if (position >= span->last_key)
		return;

	due = last_key_due(consumer, moved, run, span);
	behind = position < due ? keys_between(position + 1, due) : 0;
	lag->keys_behind += Min(behind, PG_INT64_MAX - lag->keys_behind);
}

static List *
list_lags(const Consumer *consumer)
{
	key_map_hash *by_partition = key_map_create(CurrentMemoryContext, 8, NULL);
	const Moved *moved = moved_since(consumer);
	List *lags = NIL;
	ListCell *cell;

	foreach (cell, spans_runs_from(consumer->keyspace, consumer->run))
	{
		SpanScan scan;
		Span span;

		spans_begin(&scan, consumer->keyspace, lfirst(cell), MANY_PARTITIONS,
					PG_INT64_MAX);
		while (spans_next(&scan, &span))
		{
			bool found;
			KeyMapEntry *entry = key_map_insert(by_partition, span.partition, &found);

			if (!found)
			{
				entry->pointer = palloc(sizeof(Lag));
				*(Lag *) entry->pointer = (Lag){span.partition, span.first_key - 1};
				lags = lappend(lags, entry->pointer);
			}
			add_span(entry->pointer, consumer, moved, lfirst(cell), &span);
		}
		spans_end(&scan);
	}
	return lags;
}

/* A consumer with nothing to read has one row, with no partition. */
static void
emit(const ReturnSetInfo *set, const Consumer *consumer, const Lag *lag)
{
	Datum values[] = {CStringGetTextDatum(consumer->keyspace->name), consumer->name,
					  Int64GetDatum(lag != NULL ? lag->partition : 0),
					  Int64GetDatum(lag != NULL ? lag->last_key : 0),
					  Int64GetDatum(lag != NULL ? (int64) lag->keys_behind : 0)};
	bool nulls[] = {false, false, lag == NULL || lag->partition == MANY_PARTITIONS,
					lag == NULL, false};

	tuplestore_putvalues(set->setResult, set->setDesc, values, nulls);
}

static void
emit_consumer(const ReturnSetInfo *set, const Consumer *consumer)
{
	MemoryContext scratch = AllocSetContextCreate(
		CurrentMemoryContext, "skgen consumer", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	List *lags = list_lags(consumer);
	ListCell *cell;

	if (lags == NIL)
		emit(set, consumer, NULL);
	foreach (cell, lags)
		emit(set, consumer, lfirst(cell));

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static bool
may_see(const Keyspace *keyspace)
{
	return rights_held(keyspace, inserters_role(keyspace->name, RIGHT_SEE), RIGHT_SEE);
}

Datum
skgen_list_consumers(PG_FUNCTION_ARGS)
{
	ListCell *keyspace;

	InitMaterializedSRF(fcinfo, 0);
	foreach (keyspace, keyspace_list())
	{
		List *consumers = consumers_list(lfirst(keyspace));
		ListCell *consumer;

		if (consumers != NIL && may_see(lfirst(keyspace)))
			foreach (consumer, consumers)
				emit_consumer((ReturnSetInfo *) fcinfo->resultinfo, lfirst(consumer));
	}
	return (Datum) 0;
}
