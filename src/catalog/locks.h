/*
 * locks.h
 *		Locking a keyspace.
 */
#ifndef SKGEN_LOCKS_H
#define SKGEN_LOCKS_H

#include "storage/lockdefs.h"

#include "catalog/settings.h"

/* What a transaction locks a keyspace's declaration for. */
#define DrawLock AccessShareLock
#define SettingsLock ShareUpdateExclusiveLock
#define RangesLock AccessExclusiveLock

extern void keyspace_lock(const Keyspace *keyspace, LOCKMODE mode);
extern void keyspace_lock_all_without_rows(void);

#endif /* SKGEN_LOCKS_H */
