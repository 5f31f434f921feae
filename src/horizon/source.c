/*
 * source.c
 *		Refuses a horizon where the ledger has not heard of every draw.
 *
 * A standby or a subscriber has the offsets, but knows nothing of the open
 * transactions whose keys lie below them.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_subscription.h"
#include "catalog/pg_subscription_rel.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "adopt/inserters.h"
#include "catalog/offsets.h"
#include "citus/citus.h"
#include "draw/local_partitions.h"
#include "horizon/ledger.h"
#include "horizon/source.h"
#include "stored/key_columns.h"

/* Like handle_open() for the current user.  Whoever may draw by inserting may read. */
const Keyspace *
source_open(KeyspaceHandle *handle, const char *name, Right right, LOCKMODE mode)
{
	uint64 generation;

	do
	{
		generation = keyspace_generation;
		handle_open(handle, name, inserters_role(name, right), right, mode);
	} while (generation != keyspace_generation);
	handle->role = GetUserId();
	return handle->keyspace;
}

/* The calling statement's snapshot. */
Snapshot
source_snapshot(const Keyspace *keyspace)
{
	Snapshot snapshot = ActiveSnapshotSet() ? GetActiveSnapshot() : NULL;

	if (snapshot == NULL || snapshot->snapshot_type != SNAPSHOT_MVCC)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot find the horizon of keyspace \"%s\" outside a query",
					   keyspace->name),
				errhint("Ask for it in the statement that reads the rows."));
	if (snapshot->takenDuringRecovery)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot find the horizon of keyspace \"%s\" on a standby",
				   keyspace->name),
			errdetail("Only the primary knows which open transactions have drawn."),
			errhint("Ask the primary, or after a promotion start a new transaction."));
	return snapshot;
}

static bool
sees_row(Oid catalog, Oid index, Snapshot snapshot, int nkeys, ScanKey keys)
{
	Relation rel = table_open(catalog, AccessShareLock);
	SysScanDesc scan = systable_beginscan(rel, index, true, snapshot, nkeys, keys);
	bool found = systable_getnext(scan) != NULL;

	systable_endscan(scan);
	table_close(rel, AccessShareLock);
	return found;
}

static bool
subscription_has(Oid subscription, Oid table, Snapshot snapshot)
{
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], Anum_pg_subscription_rel_srrelid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(table));
	ScanKeyInit(&keys[1], Anum_pg_subscription_rel_srsubid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(subscription));
	return sees_row(SubscriptionRelRelationId, SubscriptionRelSrrelidSrsubidIndexId,
					snapshot, lengthof(keys), keys);
}

/* Rows move their partitions too, where the publication lacks the catalog. */
static bool
brings_keys(Oid subscription, const Keyspace *keyspace, Snapshot snapshot)
{
	ListCell *cell;

	if (subscription_has(subscription, offsets_relid(), snapshot))
		return true;
	foreach (cell, key_columns_of_keyspace(keyspace->name))
	{
		const KeyColumn *column = lfirst(cell);

		if (key_column_holds_keys(column) &&
			subscription_has(subscription, column->table, snapshot))
			return true;
	}
	return false;
}

static void
find_draw(NoteKind kind, int64 key, void *found)
{
	*(bool *) found |= kind == NOTE_DRAW;
}

/* Has this server drawn since a row was written, as far as the ledger remembers? */
static bool
has_drawn_since(const Keyspace *keyspace, HeapTuple row)
{
	SnapshotData then = {.xmax = HeapTupleHeaderGetRawXmin(row->t_data)};
	bool found = false;
	LedgerSearch search = {
		.keyspace_id = keyspace->id, .visit = find_draw, .arg = &found};

	(void) ledger_visit_unseen(&search, &then);
	return found;
}

/*
 * Subscriptions are read under the caller's snapshot: one that has been dropped
 * since may have applied rows that the snapshot does not see.  One is disabled
 * for a pause or for a cutover, and only after a cutover does this server draw.
 */
static void
check_subscriptions(const Keyspace *keyspace, Snapshot snapshot)
{
	Relation rel = table_open(SubscriptionRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(rel, InvalidOid, false, snapshot, 0, NULL);
	HeapTuple row;

	while ((row = systable_getnext(scan)) != NULL)
	{
		Form_pg_subscription subscription = (Form_pg_subscription) GETSTRUCT(row);

		if (subscription->subdbid == MyDatabaseId &&
			brings_keys(subscription->oid, keyspace, snapshot) &&
			(subscription->subenabled || !has_drawn_since(keyspace, row)))
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot find the horizon of keyspace \"%s\" on a subscriber",
					   keyspace->name),
				errdetail("Subscription \"%s\" may bring keys drawn on another server.",
						  NameStr(subscription->subname)),
				errhint(
					"Read on the publisher. If this server draws for itself, drop the subscription, or name its partitions in \"skgen.local_partitions\"."));
	}
	systable_endscan(scan);
	table_close(rel, AccessShareLock);
}

/* The cached row usually tells, but a grant since the snapshot replaces it. */
static bool
sees_declaration(const Keyspace *keyspace, Snapshot snapshot)
{
	Datum id = ObjectIdGetDatum(keyspace->declaration);
	HeapTuple latest = SearchSysCache1(RELOID, id);
	ScanKeyData key;

	if (HeapTupleIsValid(latest))
	{
		TransactionId writer = HeapTupleHeaderGetXmin(latest->t_data);

		ReleaseSysCache(latest);
		if (TransactionIdPrecedes(writer, snapshot->xmin) ||
			TransactionIdIsCurrentTransactionId(writer))
			return true;
	}
	ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ, id);
	return sees_row(RelationRelationId, ClassOidIndexId, snapshot, 1, &key);
}

/* Call once for a snapshot.  The caller leaves out partitions that are not local. */
void
source_check(const Keyspace *keyspace, Snapshot snapshot)
{
	keyspace_require_keys(keyspace);
	citus_require_local_rows(keyspace, "read the horizon of");

	/* It may have gone past a sequence's keys, which left no notes. */
	if (!sees_declaration(keyspace, snapshot))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("snapshot is older than keyspace \"%s\"", keyspace->name),
				errhint("Try again in a new transaction."));

	/* With a list of its own, a server is the only one to draw from those. */
	if (local_partitions_are_all(keyspace))
		check_subscriptions(keyspace, snapshot);
}
