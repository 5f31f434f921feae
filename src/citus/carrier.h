/*
 * carrier.h
 *		The function that carries a keyspace to the workers.
 */
#ifndef SKGEN_CARRIER_H
#define SKGEN_CARRIER_H

#include "catalog/keyspace.h"

#define CARRIER_SCHEMA "skgen_citus"

typedef enum RightsDirection
{
	TO_CARRIER,
	FROM_CARRIER,
} RightsDirection;

extern char *carrier_name(const char *keyspace);
extern Oid carrier_find(const char *function);
extern void carrier_copy_rights(const char *name, RightsDirection direction,
								bool is_new);
extern bool carrier_is_new(const char *name);
extern bool carrier_is_uncommitted(const char *name);

extern void carrier_send(const Keyspace *keyspace);
extern void carrier_send_new(const Keyspace *keyspace);
extern void carrier_send_with_key(const Keyspace *keyspace, int64 key);
extern void carrier_send_at_commit(const char *name);
extern void carrier_send_all_at_commit(void);
extern void carrier_withdraw(const char *name);
extern void carrier_drop(const char *name);

extern void carrier_init(void);

#endif /* SKGEN_CARRIER_H */
