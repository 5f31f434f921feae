/*
 * line_lock.c
 *		Holds a parent's scope lock until its numbered row is stored.
 *
 * From then on others find the row in the index, and wait for its transaction.
 * No trigger runs at that moment, so a statement holds its one lock until it
 * moves to another parent or ends.
 */
#include "postgres.h"

#include "access/xact.h"

#include "lines/line_lock.h"
#include "series/scope_lock.h"

struct LineLock
{
	ScopeLock parent;
	bool held;
	TransactionId transaction;
	SubTransactionId subtransaction;
	MemoryContextCallback at_statement_end;
};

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
line_lock_create(void)
{
	LineLock *lock = palloc0(sizeof(LineLock));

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
line_lock_acquire(LineLock *lock, uint64 parent_hash)
{
	line_lock_release(lock);
	lock->transaction = GetTopTransactionId();
	lock->subtransaction = GetCurrentSubTransactionId();
	scope_lock_acquire(&lock->parent, parent_hash);
	lock->held = true;
}

/*
 * Small transactions thus cannot deadlock by one of them holding this lock
 * while it waits, in an upsert, for a row that the other has changed.
 */
void
line_lock_keep(LineLock *lock)
{
	scope_lock_keep(&lock->parent);
}

void
line_lock_release(LineLock *lock)
{
	if (!lock->held)
		return;
	lock->held = false;
	scope_lock_release(&lock->parent);
}
