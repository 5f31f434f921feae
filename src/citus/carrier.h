/*
 * carrier.h
 *		The function that carries a keyspace to the workers.
 */
#ifndef SKGEN_CARRIER_H
#define SKGEN_CARRIER_H

#include "catalog/keyspace.h"

#define CARRIER_SCHEMA "skgen_citus"

extern Oid carrier_find(const char *name);
extern bool carrier_is_uncommitted(const char *name);

extern void carrier_send(const Keyspace *keyspace);
extern void carrier_send_new(const Keyspace *keyspace);
extern void carrier_send_with_key(const Keyspace *keyspace, int64 key);
extern void carrier_send_at_commit(const char *name);
extern void carrier_send_all_at_commit(void);
extern void carrier_withdraw(const char *name);

extern void carrier_init(void);

#endif /* SKGEN_CARRIER_H */
