/*
 * local_partitions.h
 *		Which partitions of a keyspace this server may draw from.
 */
#ifndef SKGEN_LOCAL_PARTITIONS_H
#define SKGEN_LOCAL_PARTITIONS_H

#include "catalog/keyspace.h"
#include "compat.h"

extern bool local_partitions_include(const Keyspace *keyspace, int64 partition);
extern bool local_partitions_are_all(const Keyspace *keyspace);
extern void local_partitions_require(const Keyspace *keyspace, int64 partition);
extern void local_partitions_require_series(const Keyspace *series);
extern void local_partitions_require_all(const Keyspace *keyspace, const char *action);
extern uint64 local_partitions_count(const Keyspace *keyspace);
extern int64 local_partitions_nth(const Keyspace *keyspace, uint64 n);

/* Under Citus. */
extern bool local_partitions_follow_groups(const Keyspace *keyspace);
extern bool local_partitions_on_worker(void);
extern void local_partitions_require_coordinator(const char *action);
extern NEVER_RETURNS void local_partitions_refuse_worker(const char *name);

extern void local_partitions_init(void);

#endif /* SKGEN_LOCAL_PARTITIONS_H */
