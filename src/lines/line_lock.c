/*
 * line_lock.c
 *		The lock that keeps two inserts from numbering one parent at once.
 *
 * It has to last only until the numbered row is in the index, where others can
 * find it and wait for its transaction.  No trigger runs at that moment, so a
 * statement holds its one lock until it moves to another parent or ends.  That
 * is why a million parents need no more of the lock table than one.
 *
 * A transaction also keeps its first few locks to its end.  Small transactions
 * on one parent then queue in order, and cannot deadlock by one of them holding
 * this lock while it waits, in an upsert, for a row that the other has changed.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/resowner.h"

#include "lines/line_lock.h"

#define LOCKS_KEPT 16

/* The last field of an advisory lock's tag; SQL's functions use 1 and 2. */
#define LINE_LOCK_KIND 0x736C

struct LineLock
{
	Oid table;
	LOCKTAG tag;
	bool held;
	bool is_new; /* the transaction did not have it already */
	TransactionId transaction;
	SubTransactionId subtransaction;
	MemoryContextCallback at_statement_end;
};

static TransactionId keeping_transaction;
static int locks_kept;

/* The statement's own resource owner is gone by the time that it has ended. */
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

/* After an error, the abort has released the lock or is about to. */
static void
release_unless_aborted(void *argument)
{
	LineLock *lock = argument;

	if (IsTransactionState() && lock->transaction == GetTopTransactionIdIfAny() &&
		lock->subtransaction == GetCurrentSubTransactionId())
		line_lock_release(lock);
}

/* The current memory context must be one that ends with the statement. */
LineLock *
line_lock_create(Oid table)
{
	LineLock *lock = palloc0(sizeof(LineLock));

	lock->table = table;
	lock->at_statement_end.func = release_unless_aborted;
	lock->at_statement_end.arg = lock;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &lock->at_statement_end);
	return lock;
}

bool
line_lock_is_held(const LineLock *lock)
{
	return lock->held;
}

/* Lets go of the previous parent first. */
void
line_lock_acquire(LineLock *lock, uint32 parent_hash)
{
	line_lock_release(lock);
	SET_LOCKTAG_ADVISORY(lock->tag, MyDatabaseId, lock->table, parent_hash,
						 LINE_LOCK_KIND);
	lock->transaction = GetTopTransactionId();
	lock->subtransaction = GetCurrentSubTransactionId();
	lock->is_new = acquire(&lock->tag) == LOCKACQUIRE_OK;
	lock->held = true;
}

/* Makes the lock outlast its release, if the transaction has room for it. */
void
line_lock_keep(LineLock *lock)
{
	if (keeping_transaction != lock->transaction)
	{
		keeping_transaction = lock->transaction;
		locks_kept = 0;
	}
	if (lock->is_new && locks_kept < LOCKS_KEPT)
	{
		acquire(&lock->tag);
		locks_kept++;
	}
	lock->is_new = false;
}

void
line_lock_release(LineLock *lock)
{
	ResourceOwner caller = CurrentResourceOwner;

	if (!lock->held)
		return;
	lock->held = false;
	CurrentResourceOwner = CurTransactionResourceOwner;
	LockRelease(&lock->tag, ExclusiveLock, false);
	CurrentResourceOwner = caller;
}
