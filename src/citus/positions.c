/*
 * positions.c
 *		How far each node's partition has got, between nodes.
 *
 * Only the node that draws from a partition knows its position.  Another node
 * that is told to move it, or stores a key of it, passes that on.  A partition
 * whose group has no node is in the coordinator's keeping, and its position goes
 * into the carrier for a node to come.
 *
 * Positions travel as keys, which mean the same whatever the run, and outside
 * the transaction: they only rise, so a rollback has nothing to undo.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "arguments.h"
#include "catalog/offsets.h"
#include "citus/carrier.h"
#include "citus/citus.h"
#include "citus/helpers.h"
#include "citus/positions.h"
#include "counters/shared_area.h"
#include "draw/draw.h"
#include "draw/local_partitions.h"
#include "draw/node.h"
#include "draw/progress.h"

#define ANSWER_FORMAT "last key %lld after %llu moves"

/* Keyspaces that share a count of moves only cause needless questions. */
#define MOVE_COUNTS 1024

PG_FUNCTION_INFO_V1(skgen_pass_key);
PG_FUNCTION_INFO_V1(skgen_worker_offsets);

static pg_atomic_uint64 *
move_count(const Keyspace *keyspace)
{
	static SharedArea area;

	if (area.header == NULL)
		shared_area_attach(&area, AREA_CITUS, MOVE_COUNTS * sizeof(pg_atomic_uint64), 0,
						   NULL);
	return (pg_atomic_uint64 *) area.header + (uint64) keyspace->run_id % MOVE_COUNTS;
}

/* Call before a partition moves without a draw. */
void
positions_count_move(const Keyspace *keyspace)
{
	pg_atomic_fetch_add_u64(move_count(keyspace), 1);
}

/* Move a partition past a key on this node.  The caller has seen to the right. */
void
positions_pass_here(const char *name, int64 key)
{
	DrawState draw;
	int64 partition;

	draw_open(&draw, name, SKGEN_ITSELF);
	if (layout_locate(&draw.handle.keyspace->layout, key, &partition))
		draw_up_to(&draw, partition,
				   key - keyspace_range(draw.handle.keyspace, partition).first_key + 1);
}

static Progress
progress_of(const Keyspace *keyspace, int64 partition)
{
	ProgressScan *scan = progress_begin(keyspace, partition, partition, true);
	Progress progress;

	progress_next(scan, &progress);
	progress_end(scan);
	return progress;
}

/* How many of a partition's keys no crash or rollback could bring back. */
static int64
surely_used(const Keyspace *keyspace, int64 partition)
{
	RunKey run = claims_run_key(keyspace->run_id);
	CounterMarks marks = {0};

	counters_peek_marks(&run, partition, &marks);
	return Max(marks.reserved,
			   offsets_largest_visible(keyspace->run_id, partition, NULL));
}

/*
 * Another node's request: see that a key is never drawn.  If that takes a move,
 * go a margin further.  Returns an Answer, or NULL if the keyspace or the
 * partition is not here, as before the commit of whoever creates it.
 */
Datum
skgen_pass_key(PG_FUNCTION_ARGS)
{
	const Keyspace *keyspace = keyspace_find(keyspace_name_arg(fcinfo));
	int64 key = required_int64_arg(fcinfo, 1, "key");
	int64 margin = Max(required_int64_arg(fcinfo, 2, "margin"), 0);
	Progress progress;
	int64 partition;
	int64 last_key;

	if (!superuser())
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg(
				"permission denied for a function that Citus nodes call on one another"),
			errhint("Use skgen_advance()."));
	if (keyspace == NULL || !local_partitions_follow_groups(keyspace) ||
		!layout_locate(&keyspace->layout, key, &partition) ||
		(local_partitions_on_worker() && partition != this_node().group))
		PG_RETURN_NULL();

	progress = progress_of(keyspace, partition);
	last_key = progress.range.first_key + (progress.used - 1);
	if (key > last_key)
	{
		margin = Min(margin, progress.range.capacity / 1000);
		last_key = key + Min(margin, range_last_key(progress.range) - key);
	}

	/* Most keys were drawn here, and finding that out takes no lock. */
	if (partition != this_node().group ||
		last_key - progress.range.first_key >= surely_used(keyspace, partition) ||
		last_key - progress.range.first_key >= progress.used)
		positions_pass_here(keyspace->name, last_key);
	PG_RETURN_TEXT_P(cstring_to_text(
		psprintf(ANSWER_FORMAT, (long long) last_key,
				 (unsigned long long) pg_atomic_read_u64(move_count(keyspace)))));
}

/* The highest group that has ever had a node.  None can join until the commit. */
int32
positions_highest_group(void)
{
	return pg_strtoint32(helper_call(helper_superuser(), "highest_group()"));
}

/*
 * Have the node that looks after a partition move past a key.  False if there is
 * no answer.  Then a request fails, but a row is stored with a warning.
 */
bool
positions_pass_on(const Keyspace *keyspace, int64 partition, int64 key, int64 margin,
				  bool is_stored, Answer *answer)
{
	bool is_coordinator = this_node().role == NODE_COORDINATOR;
	const char *reply;
	long long last_key;
	unsigned long long moves;

	if (is_coordinator && carrier_is_uncommitted(keyspace->name))
	{
		/* Workers may draw in this very transaction. */
		if (!is_stored && partition <= positions_highest_group())
			carrier_send_with_key(keyspace, key);
		else
			carrier_send_at_commit(keyspace->name);
		return false;
	}

	/* A connection from another node cannot send DDL, so it asks as a worker does. */
	is_coordinator = is_coordinator && !node_serves_another();
	reply = helper_call(
		helper_superuser(),
		"tell_node(%lld::bigint, %s, %s::text, '%lld'::bigint, %lld::bigint, %s)",
		(long long) partition, is_coordinator ? "false" : "true",
		quote_literal_cstr(keyspace->name), (long long) key, (long long) margin,
		is_stored ? "true" : "false");
	if (reply != NULL && sscanf(reply, ANSWER_FORMAT, &last_key, &moves) == 2)
	{
		*answer = (Answer){.last_key = last_key, .moves = moves};
		return true;
	}
	if (is_coordinator && reply == NULL)
		carrier_send_at_commit(keyspace->name);
	return false;
}

/* Count as taken here what the workers have drawn. */
void
citus_gather_positions(const Keyspace *keyspace)
{
	if (this_node().role == NODE_COORDINATOR &&
		local_partitions_follow_groups(keyspace))
		helper_call(helper_superuser(), "gather_positions(%s::text)",
					quote_literal_cstr(keyspace->name));
}

/* The rows that a dump of the coordinator adds to skgen_catalog.offsets. */
Datum
skgen_worker_offsets(PG_FUNCTION_ARGS)
{
	const char *rows = "[]";

	if (pg_class_aclcheck(offsets_relid(), GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, "offsets");
	if (this_node().role == NODE_COORDINATOR)
	{
		const char *of_workers =
			helper_call(helper_superuser(), "worker_positions(NULL::text)");
		const char *departed = helper_call(helper_superuser(), "departed_groups()");

		/* This reads tables, which can run their owners' code. */
		rows =
			helper_call(GetUserId(), "offsets_for_dump(%s::jsonb, %s::integer[])",
						quote_literal_cstr(of_workers), quote_literal_cstr(departed));
	}
	PG_RETURN_TEXT_P(cstring_to_text(rows));
}
