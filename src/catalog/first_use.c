/*
 * first_use.c
 *		Stores a declared keyspace's row once it has been used.
 *
 * This database needs no row to stay safe, as the run's id follows from the
 * declaration.  A subscriber or a data-only dump does, to tell whose the offsets
 * are.  The row is written at commit, since a draw may be in a parallel plan or a
 * savepoint, and must not hold up other draws.
 */
#include "postgres.h"

#include "access/xact.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "catalog/first_use.h"
#include "catalog/keyspace.h"
#include "catalog/listeners.h"

static List *declarations; /* used by this transaction, with repeats */

/* The caller has locked the keyspace. */
void
keyspace_store_at_commit(const Keyspace *keyspace)
{
	MemoryContext caller;

	if (keyspace->has_row ||
		(declarations != NIL && llast_oid(declarations) == keyspace->declaration))
		return;

	caller = MemoryContextSwitchTo(TopTransactionContext);
	declarations = lappend_oid(declarations, keyspace->declaration);
	MemoryContextSwitchTo(caller);
}

static const Keyspace *
still_without_row(Oid declaration)
{
	const char *name = get_rel_name(declaration);
	const Keyspace *keyspace = name != NULL ? keyspace_find(name) : NULL;

	return keyspace != NULL && !keyspace->has_row ? keyspace : NULL;
}

/* Whoever has the lock is storing the row too.  If that fails, the next use will. */
static void
store(Oid declaration)
{
	const Keyspace *keyspace;

	if (still_without_row(declaration) == NULL ||
		!ConditionalLockRelationOid(declaration, SettingsLock))
		return;

	keyspace = still_without_row(declaration);
	if (keyspace != NULL)
	{
		PushActiveSnapshot(GetTransactionSnapshot());
		keyspace_write_row(keyspace);
		NOTIFY_LISTENERS(run_begun, keyspace);
		PopActiveSnapshot();
	}
}

static pg_attribute_hot void
on_transaction_event(XactEvent event, void *arg)
{
	List *used = declarations;
	ListCell *cell;

	declarations = NIL;
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		foreach (cell, used)
			store(lfirst_oid(cell));
}

static pg_attribute_hot void
on_drawing(const Keyspace *keyspace, struct Claim *claim)
{
	keyspace_store_at_commit(keyspace);
}

void
first_use_init(void)
{
	static const KeyspaceListener listener = {.drawing = on_drawing};

	keyspace_listen(&listener);
	RegisterXactCallback(on_transaction_event, NULL);
}
