/*
 * trust.h
 *		Does this database know all the numbers that a series has given?
 */
#ifndef SKGEN_TRUST_H
#define SKGEN_TRUST_H

#include "catalog/keyspace.h"
#include "series/subscriptions.h"

extern void trust_require(const Keyspace *series);
extern void trust_require_at_commit(const Keyspace *series);
extern void trust_new_series(const Keyspace *series);
extern void trust_vouch(const Keyspace *series);
extern void trust_end_subscription(const Keyspace *series, const Subscribed *subscribed,
								   Oid ending);
extern void trust_init(void);

#endif /* SKGEN_TRUST_H */
