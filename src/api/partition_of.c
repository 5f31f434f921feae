/*
 * partition_of.c
 *		The SQL function that tells which partition a key came from.
 */
#include "postgres.h"

#include "tcop/pquery.h"

#include "catalog/declaration.h"
#include "catalog/handle.h"
#include "catalog/history.h"
#include "draw/progress.h"

PG_FUNCTION_INFO_V1(skgen_partition_of);

typedef struct CallSite
{
	KeyspaceHandle handle;

	/* Only in a restore.  Whether this keyspace's runs may be still to come. */
	const Keyspace *judged;
	bool awaits_runs;
} CallSite;

static bool
is_loading_dump(void)
{
	return is_running_dump() && ActivePortal != NULL &&
		   (ActivePortal->commandTag == CMDTAG_COPY ||
			ActivePortal->commandTag == CMDTAG_INSERT);
}

/*
 * A restore may check a table's rows before it brings the runs.  A declaration from
 * the same dump tells whether there are any.  Of an open keyspace that a migration
 * made, we know only that it will be replaced if it is unused.
 */
static bool
awaits_runs(CallSite *site, const Keyspace *keyspace)
{
	if (!keyspace->has_row)
		return keyspace->awaits_history;
	if (layout_is_fixed(&keyspace->layout) || keyspace->run > 1 || !is_loading_dump())
		return false;

	if (site->judged != keyspace)
		site->awaits_runs = !progress_shows_draws(keyspace);
	site->judged = keyspace;
	return site->awaits_runs;
}

Datum
skgen_partition_of(PG_FUNCTION_ARGS)
{
	CallSite *site = fcinfo->flinfo->fn_extra;
	const Keyspace *keyspace;
	int64 partition;

	if (site == NULL)
		fcinfo->flinfo->fn_extra = site =
			MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(CallSite));
	keyspace = handle_get_arg(&site->handle, fcinfo, RIGHT_SEE, NoLock);
	keyspace_require_keys(keyspace);

	/* NULL passes a constraint. */
	if (unlikely(is_restoring()) && awaits_runs(site, keyspace))
		PG_RETURN_NULL();

	if (PG_ARGISNULL(1) || !history_locate(keyspace, PG_GETARG_INT64(1), &partition))
		PG_RETURN_NULL();
	PG_RETURN_INT64(partition);
}
