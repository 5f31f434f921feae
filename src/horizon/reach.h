/*
 * reach.h
 *		How far a partition has got for good.
 */
#ifndef SKGEN_REACH_H
#define SKGEN_REACH_H

#include "utils/snapshot.h"

#include "catalog/keyspace.h"

extern int64 reach_of(const Keyspace *keyspace, int64 partition, Snapshot snapshot);
extern int64 reach_to_keep(const Keyspace *keyspace, int64 partition,
						   Snapshot snapshot);
extern void reach_commit(const Keyspace *keyspace, int64 partition, int64 key);

#endif /* SKGEN_REACH_H */
