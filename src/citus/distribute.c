/*
 * distribute.c
 *		skgen_distribute(), and what each event in a keyspace's life means for a
 *		Citus cluster.
 *
 * The coordinator has the keyspace, and each worker a copy from which it draws
 * the partition that is numbered like its group.  Citus never gives two nodes
 * the same group, so nodes need not talk in order to draw.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "replication/syncrep.h"
#include "utils/builtins.h"

#include "catalog/handle.h"
#include "catalog/listeners.h"
#include "catalog/offsets.h"
#include "citus/after_alter.h"
#include "citus/carrier.h"
#include "citus/citus.h"
#include "citus/helpers.h"
#include "citus/positions.h"
#include "citus/receive.h"
#include "citus/stored_keys.h"
#include "draw/claims.h"
#include "draw/lifecycle.h"
#include "draw/local_partitions.h"
#include "draw/node.h"

PG_FUNCTION_INFO_V1(skgen_distribute);

static void
require_distributable(const Keyspace *keyspace)
{
	keyspace_require_keys(keyspace);
	if (!keyspace_has_groups(keyspace))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot distribute keyspace \"%s\"", keyspace->name),
			errdetail(
				"Only an open keyspace that starts at partition 0 has a partition for every node."),
			errhint("Draw from it on the coordinator."));
}

Datum
skgen_distribute(PG_FUNCTION_ARGS)
{
	const char *name = keyspace_name_arg(fcinfo);
	const Keyspace *unlocked;
	Keyspace keyspace;

	rights_require_writable("distribute", name);
	local_partitions_require_coordinator("distribute a keyspace");
	unlocked = keyspace_open(name, GetUserId(), RIGHT_OWN, NoLock);
	require_distributable(unlocked);
	if (this_node().role != NODE_COORDINATOR)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot distribute keyspace \"%s\" without Citus", name),
			errhint("Run CREATE EXTENSION citus first. For other servers, see \"%s\".",
					"skgen.local_partitions"));

	/* A second call mends a carrier that was dropped. */
	if (local_partitions_follow_groups(unlocked))
	{
		carrier_send(keyspace_open(name, GetUserId(), RIGHT_OWN, SettingsLock));
		PG_RETURN_VOID();
	}

	/* Wait for those who are drawing from what will be the workers' partitions. */
	keyspace = *keyspace_open(name, GetUserId(), RIGHT_OWN, RangesLock);
	require_distributable(&keyspace);

	/* A worker cannot see other nodes' shards, so pass their keys for it now. */
	citus_prepare_for_ddl();
	NOTIFY_LISTENERS(ranges_added, keyspace_get(name));

	keyspace.distributed = true;
	keyspace_change(&keyspace);
	PG_RETURN_VOID();
}

static bool
has_copies(const Keyspace *keyspace)
{
	return keyspace != NULL && this_node().role == NODE_COORDINATOR &&
		   local_partitions_follow_groups(keyspace);
}

static void
on_changing(const char *name, const char *action)
{
	/* The coordinator's DROP OWNED reaches the copies too. */
	if (!receive_in_progress && !(node_serves_another() && strcmp(action, "drop") == 0))
		local_partitions_require_coordinator(
			psprintf("%s keyspace \"%s\"", action, name));
}

static void
on_changed(const Keyspace *before, const Keyspace *after)
{
	if (after == NULL && !local_partitions_on_worker())
		carrier_drop(before->name);
	else if (has_copies(after) && before == NULL)
		carrier_send_new(after);
	else if (has_copies(after))
		carrier_send(after);
}

/*
 * Workers go on drawing until they hear of the new run, and nodes that have left
 * cannot be asked.  So it starts above every partition that ever had a node.
 */
static void
on_run_ending(const Keyspace *keyspace)
{
	int64 last_partition = layout_last_partition(&keyspace->layout);
	StoredOffset above = {.run_id = keyspace->run_id, .used = 1};
	int32 highest;

	if (!has_copies(keyspace) || last_partition == COORDINATOR_GROUP)
		return;
	highest = positions_highest_group();
	if (highest == COORDINATOR_GROUP)
		return;
	if (highest >= last_partition)
		ereport(
			ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
			errmsg("no keys left for a new run of keyspace \"%s\"", keyspace->name),
			errdetail("Its last partition belongs to a Citus worker."),
			errhint("Go on in the current run, or raise key_bits with skgen_alter()."));
	above.partition = (int64) highest + 1;
	offsets_insert(&above);
}

static void
on_discarding(const Keyspace *keyspace)
{
	if (this_node().role == NODE_COORDINATOR)
		carrier_withdraw(keyspace->name);
}

static bool
was_used_on_workers(const Keyspace *keyspace)
{
	return has_copies(keyspace) && !carrier_is_new(keyspace->name) &&
		   helper_test(helper_superuser(), "drawn_on_workers(%s::text)",
					   quote_literal_cstr(keyspace->name));
}

static void
on_moving(const Keyspace *keyspace, Claim *claim, int64 used, bool is_stored)
{
	int64 key = claim->range.first_key + (used - 1);
	Answer ignored;

	if (used <= 0 || !local_partitions_follow_groups(keyspace))
		return;
	if (used > counter_used(claim->counter))
		positions_count_move(keyspace);
	if (!citus_partition_is_remote(keyspace, claim->partition))
		return;

	if (is_stored)
		stored_keys_report(keyspace, claim->partition, key);
	else
		positions_pass_on(keyspace, claim->partition, key, 0, false, &ignored);
}

static void
on_keyspace_arrived(void)
{
	/* ALTER EXTENSION UPDATE rewrites those that a worker had before. */
	if (!creating_extension)
		local_partitions_require_coordinator("load or delete keyspaces");
	carrier_send_all_at_commit();
}

static void
on_offset_arrived(int64 run_id, int64 partition)
{
	if (partition != COORDINATOR_GROUP)
		carrier_send_all_at_commit();
}

/*
 * On one server, a row's commit flushes the offset that was written before it.
 * Here another node may commit the row, and outlive this one.
 */
static void
on_reserved(const Keyspace *keyspace, XLogRecPtr end)
{
	if (!this_node().in_cluster)
		return;
	XLogFlush(end);
	HOLD_INTERRUPTS();
	SyncRepWaitForLSN(end, false);
	RESUME_INTERRUPTS();
}

static void
on_missing(const char *name)
{
	if (local_partitions_on_worker())
		local_partitions_refuse_worker(name);
}

void
citus_init(void)
{
	static const KeyspaceListener with_citus = {
		.missing = on_missing,
		.changing = on_changing,
		.changed = on_changed,
		.run_ending = on_run_ending,
		.discarding = on_discarding,
		.was_used = was_used_on_workers,
		.moving = on_moving,
		.keyspace_arrived = on_keyspace_arrived,
		.offset_arrived = on_offset_arrived,
		.reserved = on_reserved,
	};
	static const KeyspaceListener without_citus = {.changed = on_changed};

	if (node_has_citus_library())
	{
		keyspace_listen(&with_citus);
		carrier_init();
		after_alter_init();
	}
	else
		keyspace_listen(&without_citus);
}
