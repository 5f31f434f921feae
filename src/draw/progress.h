/*
 * progress.h
 *		How far the partitions of a run have got.
 */
#ifndef SKGEN_PROGRESS_H
#define SKGEN_PROGRESS_H

#include "catalog/history.h"

typedef struct Progress
{
	int64 partition;
	KeyRange range;
	int64 used;
} Progress;

typedef struct ProgressScan ProgressScan;

extern ProgressScan *progress_begin(const Keyspace *keyspace, int64 first_partition,
									int64 last_partition, bool with_unused);
extern bool progress_next(ProgressScan *scan, Progress *progress);
extern void progress_end(ProgressScan *scan);

extern EndedRun progress_of_run(const Keyspace *keyspace);
extern bool progress_shows_draws(const Keyspace *keyspace);

#endif /* SKGEN_PROGRESS_H */
