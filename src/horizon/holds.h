/*
 * holds.h
 *		The keys at which transactions hold a snapshot's horizon back.
 */
#ifndef SKGEN_HOLDS_H
#define SKGEN_HOLDS_H

#include "catalog/keyspace.h"
#include "horizon/ledger.h"

/* For one snapshot, and the layout of one run. */
typedef struct Holds
{
	MemoryContext context;
	Layout layout;
	LedgerSearch search;
	bool searched;
	bool too_old;
	bool has_prepared;

	struct key_map_hash *lowest_in_partition; /* NULL while there is none */
	int64 lowest_before_run;				  /* or PG_INT64_MAX */
} Holds;

extern Holds *holds_create(const Keyspace *keyspace, const Layout *layout);
extern bool holds_lower(Holds *holds, Snapshot snapshot, int64 partition, int64 *key);
extern NEVER_RETURNS void holds_report_too_old(const Keyspace *keyspace);

#endif /* SKGEN_HOLDS_H */
