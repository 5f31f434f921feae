/*
 * source.h
 *		Whether this server can know a keyspace's horizon.
 */
#ifndef SKGEN_SOURCE_H
#define SKGEN_SOURCE_H

#include "utils/snapshot.h"

#include "catalog/handle.h"

extern const Keyspace *source_open(KeyspaceHandle *handle, const char *name,
								   Right right, LOCKMODE mode);
extern Snapshot source_snapshot(const Keyspace *keyspace);
extern void source_check(const Keyspace *keyspace, Snapshot snapshot);

#endif /* SKGEN_SOURCE_H */
