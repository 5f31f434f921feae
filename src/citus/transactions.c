/*
 * transactions.c
 *		What changes when one node draws a key and another stores the row.
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "citus/citus.h"
#include "citus/helpers.h"
#include "draw/local_partitions.h"
#include "draw/node.h"

PG_FUNCTION_INFO_V1(skgen_prepare_citus_for_ddl);
PG_FUNCTION_INFO_V1(skgen_on_citus_worker);
PG_FUNCTION_INFO_V1(skgen_is_citus_table);
PG_FUNCTION_INFO_V1(skgen_require_attachable);

/*
 * Citus will not send a function to the workers once the transaction has used
 * several connections to one of them.  Keep it to one from here on.
 */
void
citus_prepare_for_ddl(void)
{
	if (this_node().role == NODE_COORDINATOR)
		(void) set_config_option("citus.multi_shard_modify_mode", "sequential",
								 PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0,
								 false);
}

Datum
skgen_prepare_citus_for_ddl(PG_FUNCTION_ARGS)
{
	citus_prepare_for_ddl();
	PG_RETURN_VOID();
}

Datum
skgen_on_citus_worker(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(local_partitions_on_worker());
}

typedef void (*CitusFunction)(void);

static CitusFunction
find_in_citus(const char *name)
{
	return (CitusFunction) load_external_function("$libdir/citus", name, false, NULL);
}

/*
 * Where a transaction writes to one worker, Citus commits there first and here
 * afterwards, and a crash in between would keep a row but not the count of its
 * number.  Two-phase commit closes the gap.  No SQL asks for that, so call the
 * two functions by which Citus itself does.
 */
void
citus_commit_atomically(const Keyspace *keyspace)
{
	static CitusFunction coordinate;
	static CitusFunction use_two_phases;

	if (!this_node().in_cluster)
		return;
	if (local_partitions_on_worker())
		local_partitions_refuse_worker(keyspace->name);

	if (coordinate == NULL || use_two_phases == NULL)
	{
		coordinate = find_in_citus("UseCoordinatedTransaction");
		use_two_phases = find_in_citus("Use2PCForCoordinatedTransaction");
	}
	if (coordinate == NULL || use_two_phases == NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot use series \"%s\" with this build of Citus", keyspace->name),
			errdetail("skgen cannot have it commit a number and its row together."),
			errhint("Count in a table that is colocated with the numbered rows."));
	coordinate();
	use_two_phases();

	/* The workers commit as soon as we have, whatever synchronous_commit says. */
	ForceSyncCommit();
}

/*
 * Citus has no snapshot across nodes: a row may become visible on a worker
 * after the transaction that drew its key has ended here.
 */
void
citus_require_local_rows(const Keyspace *keyspace, const char *action)
{
	if (!this_node().in_cluster)
		return;
	local_partitions_require_coordinator(psprintf("%s a keyspace", action));

	if (!helper_test(helper_superuser(), "stays_on_coordinator(%s::text, %s)",
					 quote_literal_cstr(keyspace->name),
					 local_partitions_follow_groups(keyspace) ? "true" : "false"))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot %s keyspace \"%s\"", action, keyspace->name),
			errdetail(
				"Its keys may be stored on Citus workers, where a row can become visible after later ones."),
			errhint(
				"Keep the table local, and give its key column a default from a keyspace of its own."));
}

/* The quoted name of the Citus table whose rows this one has only some of, or NULL. */
static const char *
table_beyond(Oid table)
{
	if (this_node().role == NODE_WITHOUT_CITUS)
		return NULL;
	return helper_call(helper_superuser(), "citus_table_beyond(%u::oid::regclass)",
					   table);
}

bool
citus_has_table(Oid table)
{
	return table_beyond(table) != NULL;
}

Datum
skgen_is_citus_table(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(citus_has_table(PG_GETARG_OID(0)));
}

/* For work that reads a table's own heap, and must find every row there. */
void
citus_require_whole_table(Oid table, const char *action)
{
	const char *whole = table_beyond(table);

	if (whole != NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot %s Citus table %s", action, whole),
			errdetail("Its rows are in shards, and a trigger sees only one of them."),
			errhint(
				"Use a default of skgen_next() or skgen_number() instead, or keep the table local."));
}

Datum
skgen_require_attachable(PG_FUNCTION_ARGS)
{
	citus_require_whole_table(PG_GETARG_OID(0), "put an attachment on");
	PG_RETURN_VOID();
}
