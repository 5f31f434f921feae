/*
 * local_partitions.h
 *		The setting skgen.local_partitions.
 */
#ifndef SKGEN_LOCAL_PARTITIONS_H
#define SKGEN_LOCAL_PARTITIONS_H

#include "catalog/keyspace.h"

extern void local_partitions_require(const Keyspace *keyspace, int64 partition);
extern void local_partitions_require_all(const Keyspace *keyspace, const char *action);
extern uint64 local_partitions_count(const Keyspace *keyspace);
extern int64 local_partitions_nth(const Keyspace *keyspace, uint64 n);
extern void local_partitions_init(void);

#endif /* SKGEN_LOCAL_PARTITIONS_H */
