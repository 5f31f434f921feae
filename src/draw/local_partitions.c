/*
 * local_partitions.c
 *		Says which partitions of a keyspace this server may draw from.
 *
 * Two things narrow them: the setting skgen.local_partitions, and Citus.  There
 * each node draws from the partition of its group if the keyspace is
 * distributed, and only the coordinator draws if it is not.
 *
 * Until the library is loaded, PostgreSQL takes any text for the setting.  If
 * it is rejected on loading, the default applies, and that allows every
 * partition.  So such a value is kept, and draws fail until it is mended.
 */
#include "postgres.h"

#include <ctype.h>

#include "mb/pg_wchar.h"
#include "utils/guc.h"

#include "compat.h"
#include "draw/local_partitions.h"
#include "draw/node.h"

#define SETTING "skgen.local_partitions"

/* Citus hands parts of the coordinator's statements to the workers. */
#define ON_COORDINATOR_HINT                                                            \
	"use it on the coordinator; for INSERT ... SELECT, read the source in a WITH query that is MATERIALIZED."

typedef struct PartitionRange
{
	int64 first;
	int64 last;
} PartitionRange;

typedef struct PartitionSet
{
	char fault[128]; /* empty if the setting is well formed */
	int count;
	PartitionRange ranges[FLEXIBLE_ARRAY_MEMBER]; /* rising and apart */
} PartitionSet;

static char *setting;
static const PartitionSet *local; /* NULL if the setting is empty */
static bool loading;
static bool overridden_by_client;

static void
skip_spaces(const char **text)
{
	while (isspace((unsigned char) **text))
		(*text)++;
}

static bool
fail_at(PartitionSet *set, const char *expected, const char *text)
{
	if (*text == '\0')
		snprintf(set->fault, sizeof(set->fault), "Expected %s at the end.", expected);
	else
		snprintf(set->fault, sizeof(set->fault), "Expected %s at \"%.*s\".", expected,
				 pg_mbcliplen(text, (int) strlen(text), 20), text);
	return false;
}

static bool
parse_number(PartitionSet *set, const char **text, int64 *number)
{
	char *end;

	skip_spaces(text);
	if (!isdigit((unsigned char) **text))
		return fail_at(set, "a partition number", *text);

	errno = 0;
	*number = strtoi64(*text, &end, 10);
	if (errno != 0)
		return fail_at(set, "a number that fits in bigint", *text);

	*text = end;
	skip_spaces(text);
	return true;
}

static bool
parse_range(PartitionSet *set, const char **text, PartitionRange *range)
{
	const char *start = *text;

	if (!parse_number(set, text, &range->first))
		return false;
	range->last = range->first;
	if (**text != '-')
		return true;

	(*text)++;
	if (!parse_number(set, text, &range->last))
		return false;
	return range->first <= range->last || fail_at(set, "a rising range", start);
}

static int
compare_ranges(const void *a, const void *b)
{
	int64 first_a = ((const PartitionRange *) a)->first;
	int64 first_b = ((const PartitionRange *) b)->first;

	return (first_a > first_b) - (first_a < first_b);
}

static void
sort_and_merge(PartitionSet *set)
{
	int kept = 0;

	qsort(set->ranges, set->count, sizeof(PartitionRange), compare_ranges);
	for (int i = 1; i < set->count; i++)
	{
		if (set->ranges[i].first <= set->ranges[kept].last)
			set->ranges[kept].last = Max(set->ranges[kept].last, set->ranges[i].last);
		else
			set->ranges[++kept] = set->ranges[i];
	}
	set->count = kept + 1;
}

static bool
parse(PartitionSet *set, const char *text)
{
	set->fault[0] = '\0';
	set->count = 0;

	skip_spaces(&text);
	if (*text == '\0')
		return true;

	for (;; text++)
	{
		if (!parse_range(set, &text, &set->ranges[set->count++]))
			return false;
		if (*text == '\0')
			break;
		if (*text != ',')
			return fail_at(set, "a comma", text);
	}
	sort_and_merge(set);
	return true;
}

static bool
check_setting(char **value, void **extra, GucSource source)
{
	size_t most_ranges = strlen(*value) / 2 + 1;
	PartitionSet *set = guc_extra_alloc(offsetof(PartitionSet, ranges) +
										most_ranges * sizeof(PartitionRange));

	/* The caller frees it if we fail. */
	*extra = set;
	if (set == NULL)
		return false;
	if (parse(set, *value) || loading)
		return true;

	GUC_check_errdetail("%s", set->fault);
	GUC_check_errhint("List partitions and ranges, as in \"0-3,8\".");
	return false;
}

static void
assign_setting(const char *value, void *extra)
{
	const PartitionSet *set = extra;

	local = set->count > 0 || set->fault[0] != '\0' ? set : NULL;
	keyspace_generation++;
}

static bool
comes_from_client(void)
{
	const struct config_generic *variable = find_setting(SETTING);

	return variable != NULL && variable->reset_source == PGC_S_CLIENT;
}

void
local_partitions_init(void)
{
	bool client_asked = comes_from_client();

	node_init();
	loading = true;
	DefineCustomStringVariable(SETTING,
							   "Sets the partitions this server may draw from.",
							   "A list such as \"0-3,8\". Empty means all.", &setting,
							   "", PGC_SUSET, 0, check_setting, assign_setting, NULL);
	loading = false;

	/* A connection option hides the server's value, even when it is then refused. */
	overridden_by_client = client_asked && !comes_from_client();
}

/* NULL if every partition is local. */
static pg_attribute_hot const PartitionSet *
local_set(void)
{
	if (unlikely(overridden_by_client))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to set parameter \"%s\"", SETTING),
				errhint("Connect again without that option."));
	if (unlikely(local != NULL && local->fault[0] != '\0'))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for parameter \"%s\": \"%s\"", SETTING, setting),
				errdetail_internal("%s", local->fault),
				errhint("No key is drawn until it is mended."));
	return local;
}

static bool
set_includes(const PartitionSet *set, int64 partition)
{
	if (set == NULL)
		return true;
	for (int i = 0; i < set->count; i++)
		if (set->ranges[i].first <= partition && partition <= set->ranges[i].last)
			return true;
	return false;
}

/* Does each node of a Citus cluster have a partition of this keyspace? */
bool
local_partitions_follow_groups(const Keyspace *keyspace)
{
	switch (this_node().role)
	{
		case NODE_COORDINATOR:
			return keyspace->distributed ||
				   (keyspace->kind == KIND_ADOPTED && keyspace_has_groups(keyspace));
		case NODE_WORKER:
			return keyspace->distributed;
		default:
			return false;
	}
}

bool
local_partitions_on_worker(void)
{
	return node_is_worker(this_node());
}

/* For what only the coordinator may do, such as "create a keyspace". */
void
local_partitions_require_coordinator(const char *action)
{
	if (local_partitions_on_worker())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot %s on a Citus worker", action),
				errdetail("Workers get their keyspaces from the coordinator."),
				errhint("Connect to the coordinator and run it again."));
}

/* This worker may not draw from the keyspace, or has none of that name. */
void
local_partitions_refuse_worker(const char *name)
{
	if (this_node().role == NODE_UNSYNCED_WORKER)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot use keyspace \"%s\" on a Citus worker without metadata",
				   name),
			errdetail("The worker does not know which partition is its own."),
			errhint(
				"On the coordinator, call start_metadata_sync_to_node() for this worker."));
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("cannot use keyspace \"%s\" on a Citus worker", name),
		errdetail("The coordinator has not distributed a keyspace of that name."),
		errhint(
			"On the coordinator, call skgen_distribute() if it is an open keyspace. Otherwise " ON_COORDINATOR_HINT));
}

/* The one partition that Citus leaves this node, or -1 if it leaves them all. */
static pg_attribute_hot int64
partition_of_group(const Keyspace *keyspace)
{
	if (likely(this_node().role == NODE_WITHOUT_CITUS))
		return -1;
	if (local_partitions_follow_groups(keyspace))
		return this_node().group;
	if (local_partitions_on_worker())
		local_partitions_refuse_worker(keyspace->name);
	return -1;
}

bool
local_partitions_include(const Keyspace *keyspace, int64 partition)
{
	if (local_partitions_follow_groups(keyspace) ? partition != this_node().group
												 : local_partitions_on_worker())
		return false;
	return set_includes(local_set(), partition);
}

bool
local_partitions_are_all(const Keyspace *keyspace)
{
	return local_set() == NULL && !local_partitions_follow_groups(keyspace) &&
		   !local_partitions_on_worker();
}

pg_attribute_hot void
local_partitions_require(const Keyspace *keyspace, int64 partition)
{
	int64 own = partition_of_group(keyspace);

	if (own >= 0 && partition != own)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("partition %lld of keyspace \"%s\" belongs to another node",
				   (long long) partition, keyspace->name),
			errdetail(
				"The keyspace is distributed, and this node draws from partition %lld.",
				(long long) own),
			errhint(
				"Call skgen_next() without a partition, or take it from skgen_next_partition()."));
	if (!set_includes(local_set(), partition))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("partition %lld of keyspace \"%s\" belongs to another server",
				   (long long) partition, keyspace->name),
			errdetail("\"%s\" is \"%s\".", SETTING, setting),
			errhint("Draw on that server, or from one of this server's partitions."));
}

/* Two servers must never number one scope, so a series goes with partition 0. */
void
local_partitions_require_series(const Keyspace *series)
{
	if (local_partitions_on_worker())
		local_partitions_refuse_worker(series->name);
	if (!set_includes(local_set(), 0))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("series \"%s\" is numbered by another server", series->name),
			errdetail(
				"A series belongs to the server that has partition 0, and \"%s\" is \"%s\" here.",
				SETTING, setting),
			errhint("Number on that server."));
}

/* For changes that move the range of every partition. */
void
local_partitions_require_all(const Keyspace *keyspace, const char *action)
{
	if (local_set() != NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot %s keyspace \"%s\" while \"%s\" is set", action,
				   keyspace->name, SETTING),
			errdetail("Other servers may be drawing from its present ranges."),
			errhint(
				"Stop them, let their changes arrive, and clear the setting for this session."));
}

/* How many of a range's partitions the layout has, and the first of them. */
static uint64
overlap(PartitionRange range, const Layout *layout, int64 *first)
{
	int64 last = layout_last_partition(layout);

	*first = Max(range.first, layout->first_partition);
	last = Min(range.last, last);
	return *first <= last ? (uint64) (last - *first) + 1 : 0;
}

/* How many of the keyspace's partitions are local.  There must be one. */
uint64
local_partitions_count(const Keyspace *keyspace)
{
	const PartitionSet *set = local_set();
	int64 own = partition_of_group(keyspace);
	uint64 count = 0;
	int64 first;

	if (own >= 0)
	{
		if (overlap((PartitionRange){own, own}, &keyspace->layout, &first) == 0)
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("keyspace \"%s\" has no partition for this Citus node",
					   keyspace->name),
				errdetail(
					"The node's group is %lld, and keys of that partition do not fit in %d bits.",
					(long long) own, keyspace->layout.key_bits),
				errhint("Widen the column to bigint. Otherwise " ON_COORDINATOR_HINT));
		local_partitions_require(keyspace, own);
		return 1;
	}
	if (set == NULL)
		return overlap((PartitionRange){0, PG_INT64_MAX}, &keyspace->layout, &first);

	for (int i = 0; i < set->count; i++)
		count += overlap(set->ranges[i], &keyspace->layout, &first);
	if (count == 0)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("no partition of keyspace \"%s\" belongs to this server",
				   keyspace->name),
			errdetail("\"%s\" is \"%s\".", SETTING, setting),
			errhint("Draw on another server, or add partitions with skgen_alter()."));
	return count;
}

/* The keyspace's local partitions, counted from 0 to local_partitions_count() - 1. */
int64
local_partitions_nth(const Keyspace *keyspace, uint64 n)
{
	int64 first = keyspace->layout.first_partition;

	if (local_partitions_follow_groups(keyspace))
		return this_node().group;
	for (int i = 0; local != NULL && i < local->count; i++)
	{
		uint64 count = overlap(local->ranges[i], &keyspace->layout, &first);

		if (n < count)
			break;
		n -= count;
	}
	return first + (int64) n;
}
