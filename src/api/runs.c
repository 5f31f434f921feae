/*
 * runs.c
 *		The SQL functions that start a new run of a keyspace.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "catalog/handle.h"
#include "catalog/history.h"
#include "catalog/listeners.h"
#include "draw/lifecycle.h"
#include "draw/local_partitions.h"
#include "draw/progress.h"

PG_FUNCTION_INFO_V1(skgen_new_run);
PG_FUNCTION_INFO_V1(skgen_reset);

/* The keyspace in the first argument, if the caller may start a run of it here. */
static const Keyspace *
check_request(FunctionCallInfo fcinfo, Right right, const char *action)
{
	const char *name = keyspace_name_arg(fcinfo);
	const Keyspace *keyspace;

	rights_require_writable(action, name);
	keyspace = keyspace_get(name);
	rights_require(keyspace, GetUserId(), right);
	local_partitions_require_all(keyspace, action);
	return keyspace;
}

static void
require_open(const Keyspace *keyspace)
{
	keyspace_require_keys(keyspace);
	if (layout_is_fixed(&keyspace->layout))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot start a new run of fixed keyspace \"%s\"", keyspace->name),
			errdetail("Each of its partitions owns its range for good."),
			errhint("For more keys, add partitions with skgen_alter()."));
}

/* Where the run after this offset starts. */
static int64
next_starting_value(const Keyspace *keyspace, int64 offset)
{
	Layout next = keyspace_next_layout(keyspace, offset);
	const char *fault;

	if (offset >= keyspace->maximum_value)
	{
		if (keyspace->cycle)
			return keyspace->minimum_value;
		ereport(
			ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
			errmsg("keyspace \"%s\" has reached its maximum value", keyspace->name),
			errdetail("Its offset %lld is not below maximum_value %lld.",
					  (long long) offset, (long long) keyspace->maximum_value),
			errhint(
				"Go on in the current run, or raise maximum_value with skgen_alter()."));
	}

	fault = layout_fault(&next);
	if (fault != NULL)
		ereport(
			ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
			errmsg("no keys left for a new run of keyspace \"%s\"", keyspace->name),
			errdetail_internal("%s", fault),
			errhint("Go on in the current run, or raise key_bits with skgen_alter()."));
	return offset;
}

Datum
skgen_new_run(PG_FUNCTION_ARGS)
{
	const Keyspace *unlocked = check_request(fcinfo, RIGHT_DRAW, "start a new run of");
	Keyspace keyspace;
	EndedRun ended;

	/* Refuse before holding up any draw.  It may be recreated while we wait. */
	require_open(unlocked);
	keyspace = *keyspace_open(unlocked->name, GetUserId(), RIGHT_DRAW, RangesLock);
	require_open(&keyspace);

	NOTIFY_LISTENERS(run_ending, &keyspace);
	ended = progress_of_run(&keyspace);
	history_add(&keyspace, &ended);

	keyspace_begin_next_run(&keyspace,
							next_starting_value(&keyspace, ended.last_offset));
	keyspace_change(&keyspace);
	PG_RETURN_INT64(keyspace.layout.starting_value);
}

Datum
skgen_reset(PG_FUNCTION_ARGS)
{
	const char *name = check_request(fcinfo, RIGHT_OWN, "reset")->name;
	Keyspace keyspace = *keyspace_open(name, GetUserId(), RIGHT_OWN, RangesLock);

	keyspace_begin_again(&keyspace);
	keyspace_change(&keyspace);
	PG_RETURN_INT64(keyspace.layout.starting_value);
}
