/*
 * partition_of.c
 *		The SQL function that tells which partition a key came from.
 */
#include "postgres.h"

#include "catalog/declaration.h"
#include "catalog/handle.h"
#include "catalog/history.h"

PG_FUNCTION_INFO_V1(skgen_partition_of);

Datum
skgen_partition_of(PG_FUNCTION_ARGS)
{
	const Keyspace *keyspace;
	int64 partition;

	if (fcinfo->flinfo->fn_extra == NULL)
		fcinfo->flinfo->fn_extra =
			MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(KeyspaceHandle));
	keyspace = handle_get_arg(fcinfo->flinfo->fn_extra, fcinfo, RIGHT_SEE, NoLock);
	keyspace_require_keys(keyspace);

	/* A restore may check a table's rows before it brings the runs.  NULL passes. */
	if (unlikely(keyspace->awaits_history) && is_restoring())
		PG_RETURN_NULL();

	if (PG_ARGISNULL(1) || !history_locate(keyspace, PG_GETARG_INT64(1), &partition))
		PG_RETURN_NULL();
	PG_RETURN_INT64(partition);
}
