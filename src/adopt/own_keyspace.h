/*
 * own_keyspace.h
 *		The keyspace that an adopted column brings with it.
 */
#ifndef SKGEN_OWN_KEYSPACE_H
#define SKGEN_OWN_KEYSPACE_H

#include "stored/key_columns.h"

extern void own_keyspace_create(const KeyColumn *column);
extern void own_keyspace_make_way(const char *name);
extern bool own_keyspace_widen(const KeyColumn *column);
extern void own_keyspace_follow_owner(const KeyColumn *column, Oid old_owner,
									  bool is_restored);
extern void own_keyspace_drop_if_unused(const char *name, Oid table_owner);

#endif /* SKGEN_OWN_KEYSPACE_H */
