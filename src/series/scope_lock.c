/*
 * scope_lock.c
 *		The lock that keeps two transactions from numbering one scope at once.
 *
 * A scope is whatever has numbers of its own: one of a series, or a parent of
 * line numbers.  Its lock need last only until a row with the new number is in an
 * index, where others find it and wait for its transaction.  That is why a million
 * scopes take no more of the lock table than one.
 *
 * A transaction still keeps its first few locks to its end.  Small transactions on
 * one scope then queue in order, and each commit wakes one of them rather than all.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/resowner.h"

#include "series/scope_lock.h"

/* A quarter of the default max_locks_per_transaction. */
#define LOCKS_KEPT 16

/* The last field of an advisory lock's tag; SQL's functions use 1 and 2. */
#define SCOPE_LOCK_KIND 0x736C

static TransactionId keeping_transaction;
static int locks_kept;

/* A statement's own resource owner may be gone before its lock is released. */
static LockAcquireResult
acquire(const LOCKTAG *tag)
{
	ResourceOwner caller = CurrentResourceOwner;
	LockAcquireResult result;

	CurrentResourceOwner = CurTransactionResourceOwner;
	result = LockAcquire(tag, ExclusiveLock, false, false);
	CurrentResourceOwner = caller;
	return result;
}

/* All 64 bits of the hash count, so that different scopes do not meet. */
void
scope_lock_acquire(ScopeLock *lock, uint64 scope_hash)
{
	SET_LOCKTAG_ADVISORY(lock->tag, MyDatabaseId, (uint32) (scope_hash >> 32),
						 (uint32) scope_hash, SCOPE_LOCK_KIND);
	lock->is_new = acquire(&lock->tag) == LOCKACQUIRE_OK;
}

/* Makes the lock outlast its release, if the transaction has room for it. */
void
scope_lock_keep(ScopeLock *lock)
{
	if (keeping_transaction != GetTopTransactionId())
	{
		keeping_transaction = GetTopTransactionId();
		locks_kept = 0;
	}
	if (lock->is_new && locks_kept < LOCKS_KEPT)
	{
		acquire(&lock->tag);
		locks_kept++;
	}
	lock->is_new = false;
}

/* Call in the subtransaction that acquired it. */
void
scope_lock_release(ScopeLock *lock)
{
	ResourceOwner caller = CurrentResourceOwner;

	CurrentResourceOwner = CurTransactionResourceOwner;
	LockRelease(&lock->tag, ExclusiveLock, false);
	CurrentResourceOwner = caller;
}
