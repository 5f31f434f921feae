/*
 * receive.c
 *		Keeps a worker's copy of a keyspace in step with its carrier.
 *
 * The copy has offsets of its own, and they are all that says how far this
 * node's partition has got.  So receiving a carrier never moves a partition
 * back, however often Citus sends it; and a copy goes only when the coordinator
 * says that the keyspace has, not because its carrier was dropped.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/history.h"
#include "citus/carrier.h"
#include "citus/description.h"
#include "citus/helpers.h"
#include "citus/positions.h"
#include "citus/receive.h"
#include "draw/lifecycle.h"
#include "draw/node.h"

bool receive_in_progress;

static char *
body_of(Oid function)
{
	HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	bool isnull;
	char *body;

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for function %u", function);
	body = TextDatumGetCString(
		SysCacheGetAttr(PROCOID, row, Anum_pg_proc_prosrc, &isnull));
	ReleaseSysCache(row);
	return body;
}

static bool
is_copy_of(const Keyspace *present, const Keyspace *wanted)
{
	return present->distributed && present->run == wanted->run &&
		   present->layout.starting_value == wanted->layout.starting_value &&
		   present->layout.partition_size == wanted->layout.partition_size &&
		   present->layout.key_bits <= wanted->layout.key_bits;
}

/*
 * The transaction that drops a keyspace may have used it here through another
 * connection, which would never let go.  A copy that is in use is only retired:
 * no one can draw from it, and the next of its name replaces it.
 */
static void
drop_copy(const Keyspace *present)
{
	Keyspace retired = *present;

	if (ConditionalLockRelationOid(present->declaration, RangesLock))
		keyspace_drop(present);
	else
	{
		retired.distributed = false;
		retired.kind = KIND_PLAIN;
		keyspace_lock(present, SettingsLock);
		keyspace_store(&retired);
	}
}

static void
update_copy(Description described)
{
	const Keyspace *wanted = &described.keyspace;
	const char *name = wanted->name;
	const Keyspace *present = keyspace_find(name);
	bool is_new = present == NULL;
	Keyspace copy = *wanted;
	ListCell *cell;

	/* An earlier run, or one that the node had before it joined.  Keep above it. */
	if (present != NULL && !is_copy_of(present, wanted))
	{
		keyspace_lock(present, RangesLock);
		if (present->kind != KIND_SERIES)
			described.last_keys =
				list_concat(described.last_keys, description_last_keys(present));
		keyspace_drop(present);
		present = NULL;
	}

	if (present == NULL)
	{
		present = keyspace_create(&copy, false);
		foreach (cell, described.ended_runs)
			history_add(present, lfirst(cell));
	}

	/* It can only have grown, so those who are drawing need not be waited for. */
	keyspace_lock(present, SettingsLock);
	copy = *present;
	copy.run = wanted->run;
	copy.layout.key_bits = wanted->layout.key_bits;
	copy.block_size = wanted->block_size;
	copy.kind = wanted->kind;
	keyspace_store(&copy);
	carrier_copy_rights(name, FROM_CARRIER, is_new);
	helper_call(helper_superuser(), "remember_worker()");

	foreach (cell, described.last_keys)
	{
		int64 key = *(int64 *) lfirst(cell);
		int64 partition;

		if (layout_locate(&copy.layout, key, &partition) &&
			partition == this_node().group)
			positions_pass_here(name, key);
	}
}

static void
follow(Description described, bool only_rights)
{
	const Keyspace *present = keyspace_find(described.keyspace.name);

	if (!only_rights && !described.is_dropped)
		update_copy(described);
	else if (present == NULL || !present->distributed)
		return;
	else if (described.is_dropped)
		drop_copy(present);
	else
		carrier_copy_rights(present->name, FROM_CARRIER, false);
}

/* Call when a carrier was created or replaced, or else its owner or grants changed. */
void
receive_carrier(Oid carrier, bool only_rights)
{
	const char *function = get_func_name(carrier);
	Description described = description_read(function, body_of(carrier));
	int nest_level;

	/* A restore into another encoding can leave such a one, beside the right one. */
	if (strcmp(function, carrier_name(described.keyspace.name)) != 0)
		return;

	nest_level = NewGUCNestLevel();
	helper_set("citus.enable_ddl_propagation", "off");
	receive_in_progress = true;
	PG_TRY();
	{
		follow(described, only_rights);
	}
	PG_FINALLY();
	{
		receive_in_progress = false;
	}
	PG_END_TRY();
	AtEOXact_GUC(true, nest_level);
}
