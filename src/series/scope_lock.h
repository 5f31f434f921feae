/*
 * scope_lock.h
 *		The lock that keeps two transactions from numbering one scope at once.
 */
#ifndef SKGEN_SCOPE_LOCK_H
#define SKGEN_SCOPE_LOCK_H

#include "storage/lock.h"

typedef struct ScopeLock
{
	LOCKTAG tag;
	bool is_new; /* the transaction did not have it already */
} ScopeLock;

extern void scope_lock_acquire(ScopeLock *lock, uint64 scope_hash);
extern void scope_lock_keep(ScopeLock *lock);
extern void scope_lock_release(ScopeLock *lock);

#endif /* SKGEN_SCOPE_LOCK_H */
