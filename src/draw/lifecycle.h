/*
 * lifecycle.h
 *		Creating, changing and dropping keyspaces.
 *
 * These take the locks that they need and tell the listeners.  Rights, and
 * whether a keyspace is in use, are the caller's to check.
 */
#ifndef SKGEN_LIFECYCLE_H
#define SKGEN_LIFECYCLE_H

#include "catalog/keyspace.h"

extern const Keyspace *keyspace_create(Keyspace *keyspace, bool if_not_exists);
extern void keyspace_change(Keyspace *keyspace);
extern void keyspace_set_owner(const Keyspace *keyspace, Oid owner);
extern void keyspace_set_grant(const Keyspace *keyspace, Oid grantee, bool granted);
extern void keyspace_drop(const Keyspace *keyspace);
extern void keyspace_drop_undeclared(const char *name);

/* Give a keyspace a new run, for keyspace_change() to store. */
extern void keyspace_begin_next_run(Keyspace *keyspace, int64 starting_value);
extern void keyspace_begin_again(Keyspace *keyspace);

/* The steps, for changes that come by another way.  These take no lock. */
extern void keyspace_store(Keyspace *keyspace);
extern void keyspace_note_rights(const Keyspace *before);
extern void keyspace_discard_run(const Keyspace *keyspace);
extern void keyspace_discard(const Keyspace *keyspace);
extern void keyspace_distrust_counters(const Keyspace *keyspace);
extern LOCKMODE keyspace_lock_for(const Keyspace *before, const Keyspace *after);

#endif /* SKGEN_LIFECYCLE_H */
