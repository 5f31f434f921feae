/*
 * citus.h
 *		What other features ask of Citus.  Without it, these do nothing.
 */
#ifndef SKGEN_CITUS_H
#define SKGEN_CITUS_H

#include "catalog/keyspace.h"

extern void citus_prepare_for_ddl(void);
extern void citus_commit_atomically(const Keyspace *keyspace);
extern void citus_require_local_rows(const Keyspace *keyspace, const char *action);
extern bool citus_has_table(Oid table);
extern void citus_require_whole_table(Oid table, const char *action);
extern void citus_gather_positions(const Keyspace *keyspace);
extern bool citus_partition_is_remote(const Keyspace *keyspace, int64 partition);
extern bool citus_key_is_settled(const Keyspace *keyspace, int64 partition, int64 key);

extern void citus_init(void);

#endif /* SKGEN_CITUS_H */
