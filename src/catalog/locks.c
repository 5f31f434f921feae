/*
 * locks.c
 *		Locks keyspaces, by locking their declarations.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_foreign_server.h"
#include "storage/lmgr.h"
#include "utils/guc.h"
#include "utils/resowner.h"

#include "catalog/declaration.h"
#include "catalog/first_use.h"
#include "catalog/locks.h"

/*
 * A restore brings every keyspace's row in one statement, and must keep out those
 * who use the bare declarations meanwhile.  A lock on each would overflow the lock
 * table, and could deadlock with the restore's other jobs.  So they share one.
 */
static void
lock_those_without_rows(LOCKMODE mode)
{
	LockDatabaseObject(ForeignServerRelationId, declaration_server(), 0, mode);
}

void
keyspace_lock_all_without_rows(void)
{
	lock_those_without_rows(ExclusiveLock);
}

/*
 * Lock a keyspace, and accept invalidations, which may outdate it.
 *
 * A DrawLock outlasts the subtransaction that takes it, as the keys do.
 */
pg_attribute_hot void
keyspace_lock(const Keyspace *keyspace, LOCKMODE mode)
{
	ResourceOwner caller = CurrentResourceOwner;

	/* An error resets CurrentResourceOwner. */
	if (mode == DrawLock)
		CurrentResourceOwner = TopTransactionResourceOwner;
	if (unlikely(!keyspace->has_row))
		lock_those_without_rows(RowShareLock);
	LockRelationOid(keyspace->declaration, mode);
	CurrentResourceOwner = caller;

	/* A restore has the real row still to come. */
	if (unlikely(!keyspace->has_row) && mode == DrawLock && !XactReadOnly &&
		!is_restoring())
		keyspace_store_at_commit(keyspace);
}
