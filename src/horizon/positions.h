/*
 * positions.h
 *		The rows of skgen_catalog.consumers and skgen_catalog.positions.
 */
#ifndef SKGEN_POSITIONS_H
#define SKGEN_POSITIONS_H

#include "catalog/keyspace.h"

typedef struct Consumer
{
	const Keyspace *keyspace;
	Datum name;	   /* text */
	int64 version; /* of its row, or 0 if it has none */

	int64 run;			  /* the earlier ones are consumed in full */
	int64 next_partition; /* where max_keys cut the last call short */

	/* Partitions that have not been drawn from since this epoch are consumed. */
	int64 ledger; /* whose epoch it is */
	uint64 epoch; /* or 0 */
} Consumer;

extern Consumer consumer_read(const Keyspace *keyspace, Datum name);
extern List *consumers_list(const Keyspace *keyspace);
extern void consumer_write(const Consumer *consumer);
extern void consumer_delete(const Consumer *consumer);
extern void consumers_delete_all(const Keyspace *keyspace);

extern bool position_read(const Consumer *consumer, int64 run, int64 partition,
						  int64 *last_key);
extern void position_write(const Consumer *consumer, int64 run, int64 partition,
						   int64 last_key);
extern void positions_delete_earlier_runs(const Consumer *consumer);

#endif /* SKGEN_POSITIONS_H */
