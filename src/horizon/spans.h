/*
 * spans.h
 *		The keys that each partition has used, in the current run or an ended one.
 */
#ifndef SKGEN_SPANS_H
#define SKGEN_SPANS_H

#include "catalog/tables.h"
#include "draw/progress.h"

/* A span that takes in several partitions has this for its number. */
#define MANY_PARTITIONS (-1)

typedef struct Span
{
	int64 partition;
	int64 first_key;
	int64 last_key;
	bool is_guess; /* all the keys that it can have used */
} Span;

typedef struct Run
{
	int64 number;
	Layout layout;
	bool has_ended;
	int64 last_key; /* once it has */
} Run;

typedef struct SpanScan
{
	const Run *run;
	ProgressScan *progress; /* for the current run, */
	CatalogScan rows;		/* for an ended one, */
	List *guesses;			/* or for one that has no rows; the next is last */
	bool is_guessing;
} SpanScan;

static inline uint64
keys_between(int64 first_key, int64 last_key)
{
	return (uint64) last_key - (uint64) first_key + 1;
}

extern List *spans_runs_from(const Keyspace *keyspace, int64 first_run);
extern void spans_begin(SpanScan *scan, const Keyspace *keyspace, const Run *run,
						int64 first_partition, int64 last_partition);
extern bool spans_next(SpanScan *scan, Span *span);
extern void spans_end(SpanScan *scan);

extern bool spans_store(const Keyspace *keyspace, int64 *last_key);
extern void spans_delete_all(const Keyspace *keyspace);

#endif /* SKGEN_SPANS_H */
