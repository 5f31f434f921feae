/*
 * stored_keys.h
 *		Keys that this node stores, of partitions that others draw from.
 */
#ifndef SKGEN_STORED_KEYS_H
#define SKGEN_STORED_KEYS_H

#include "catalog/keyspace.h"

extern void stored_keys_report(const Keyspace *keyspace, int64 partition, int64 key);

#endif /* SKGEN_STORED_KEYS_H */
