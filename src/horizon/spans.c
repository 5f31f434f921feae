/*
 * spans.c
 *		Tells which keys each partition of a run has used.
 *
 * A run's offsets go when it ends, so what a consumer has yet to read of it is
 * kept in skgen_catalog.ended_partitions.  A run that ended under version 1.0.0
 * has no rows there, and only its last key is known.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "catalog/history.h"
#include "horizon/spans.h"

/* A run without rows that has more partitions than this gives them as one span. */
#define MOST_GUESSES 10000

enum
{
	COL_KEYSPACE_ID,
	COL_RUN,
	COL_PARTITION,
	COL_FIRST_KEY,
	COL_LAST_KEY,
	COLUMNS
};

static const Oid column_types[] = {INT8OID, INT8OID, INT8OID, INT8OID, INT8OID};
static CatalogTable ended_partitions = CATALOG_TABLE("ended_partitions", column_types);

static Run *
current_run(const Keyspace *keyspace)
{
	Run *run = palloc(sizeof(Run));

	*run = (Run){.number = keyspace->run, .layout = keyspace->layout};
	return run;
}

/* The ended runs from that one on that have keys, and then the current one. */
List *
spans_runs_from(const Keyspace *keyspace, int64 first_run)
{
	List *history = first_run < keyspace->run ? history_list(keyspace) : NIL;
	List *runs = NIL;

	for (int i = list_length(history) - 1; i >= 0; i--)
	{
		const EndedRun *ended = list_nth(history, i);
		Run *run;

		if (ended->run < first_run || ended->run >= keyspace->run || !ended->has_keys)
			continue;
		run = palloc(sizeof(Run));
		*run = (Run){ended->run, keyspace->layout, true, ended->last_offset};
		run->layout.starting_value = ended->starting_value;
		run->layout.partition_size = ended->partition_size;
		if (layout_fault(&run->layout) == NULL)
			runs = lappend(runs, run);
	}
	list_free_deep(history);
	return lappend(runs, current_run(keyspace));
}

static void
begin_rows(CatalogScan *scan, const Keyspace *keyspace, const Run *run,
		   int64 first_partition, int64 last_partition)
{
	ScanKeyData keys[4];

	catalog_int8_key(&keys[0], COL_KEYSPACE_ID + 1, BTEqualStrategyNumber,
					 keyspace->id);
	catalog_int8_key(&keys[1], COL_RUN + 1, BTEqualStrategyNumber, run->number);
	catalog_int8_key(&keys[2], COL_PARTITION + 1, BTGreaterEqualStrategyNumber,
					 Max(first_partition, 0));
	catalog_int8_key(&keys[3], COL_PARTITION + 1, BTLessEqualStrategyNumber,
					 last_partition);
	catalog_scan_begin(scan, &ended_partitions, AccessShareLock, lengthof(keys), keys);
}

static bool
has_rows(const Keyspace *keyspace, const Run *run)
{
	CatalogScan scan;
	bool found;

	begin_rows(&scan, keyspace, run, 0, PG_INT64_MAX);
	found = catalog_scan_visible(&scan, ForwardScanDirection) != NULL;
	catalog_scan_end(&scan);
	return found;
}

static void
add_guess(SpanScan *scan, Span span, int64 first_partition, int64 last_partition)
{
	if (first_partition <= span.partition && span.partition <= last_partition)
		scan->guesses =
			lappend(scan->guesses, memcpy(palloc(sizeof(Span)), &span, sizeof(Span)));
}

/* The partition of the run's last key ends there.  Those below it may be full. */
static void
guess(SpanScan *scan, int64 first, int64 last)
{
	const Layout *layout = &scan->run->layout;
	KeyRange range;
	int64 top;

	if (!layout_locate(layout, scan->run->last_key, &top))
		return;
	layout_range(layout, top, &range);
	add_guess(scan, (Span){top, range.first_key, scan->run->last_key}, first, last);

	if (top - layout->first_partition > MOST_GUESSES)
		add_guess(scan,
				  (Span){MANY_PARTITIONS, layout->starting_value + 1,
						 range.first_key - 1, true},
				  first, last);
	else
		for (int64 below = top - 1; layout_range(layout, below, &range); below--)
			add_guess(scan, (Span){below, range.first_key, range_last_key(range), true},
					  first, last);
}

/* Go through a run's used partitions between two bounds, in order. */
void
spans_begin(SpanScan *scan, const Keyspace *keyspace, const Run *run,
			int64 first_partition, int64 last_partition)
{
	*scan = (SpanScan){.run = run,
					   .is_guessing = run->has_ended && !has_rows(keyspace, run)};

	if (scan->is_guessing)
		guess(scan, first_partition, last_partition);
	else if (run->has_ended)
		begin_rows(&scan->rows, keyspace, run, first_partition, last_partition);
	else
		scan->progress =
			progress_begin(keyspace, first_partition, last_partition, false);
}

static bool
next_guess(SpanScan *scan, Span *span)
{
	if (scan->guesses == NIL)
		return false;
	*span = *(Span *) llast(scan->guesses);
	scan->guesses = list_delete_last(scan->guesses);
	return true;
}

/* An eviction while the run ended can have taken back a rolled-back advance. */
static bool
next_row(CatalogScan *scan, const Run *run, Span *span)
{
	HeapTuple row = catalog_scan_visible(scan, ForwardScanDirection);
	TupleDesc columns = RelationGetDescr(scan->table);

	if (row == NULL)
		return false;

	*span = (Span){catalog_int8_column(row, columns, COL_PARTITION + 1),
				   catalog_int8_column(row, columns, COL_FIRST_KEY + 1),
				   catalog_int8_column(row, columns, COL_LAST_KEY + 1)};
	span->last_key = Min(span->last_key, run->last_key);
	return true;
}

static bool
next_progress(ProgressScan *scan, Span *span)
{
	Progress progress;

	do
		if (!progress_next(scan, &progress))
			return false;
	while (progress.used == 0);

	*span = (Span){progress.partition, progress.range.first_key,
				   progress.range.first_key + (progress.used - 1)};
	return true;
}

bool
spans_next(SpanScan *scan, Span *span)
{
	CHECK_FOR_INTERRUPTS();
	if (scan->is_guessing)
		return next_guess(scan, span);
	return scan->run->has_ended ? next_row(&scan->rows, scan->run, span)
								: next_progress(scan->progress, span);
}

void
spans_end(SpanScan *scan)
{
	if (!scan->run->has_ended)
		progress_end(scan->progress);
	else if (!scan->is_guessing)
		catalog_scan_end(&scan->rows);
}

/* Keep the spans of the run that is ending, and find its last key if it has one. */
bool
spans_store(const Keyspace *keyspace, int64 *last_key)
{
	bool has_keys = false;
	SpanScan scan;
	Span span;

	spans_begin(&scan, keyspace, current_run(keyspace), 0, PG_INT64_MAX);
	while (spans_next(&scan, &span))
	{
		Datum values[COLUMNS] = {
			[COL_KEYSPACE_ID] = Int64GetDatum(keyspace->id),
			[COL_RUN] = Int64GetDatum(keyspace->run),
			[COL_PARTITION] = Int64GetDatum(span.partition),
			[COL_FIRST_KEY] = Int64GetDatum(span.first_key),
			[COL_LAST_KEY] = Int64GetDatum(span.last_key),
		};
		bool nulls[COLUMNS] = {0};

		catalog_insert(&ended_partitions, values, nulls);
		*last_key = span.last_key;
		has_keys = true;
	}
	spans_end(&scan);
	return has_keys;
}

void
spans_delete_all(const Keyspace *keyspace)
{
	catalog_delete_rows(&ended_partitions, keyspace->id);
}
