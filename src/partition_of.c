/*
 * partition_of.c
 *		The SQL function that tells which partition a key came from.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "history.h"
#include "rights.h"

typedef struct LocatorSite
{
	uint64 generation;
	Oid role;
	const Keyspace *keyspace;
	const KeyLocator *locator;
} LocatorSite;

PG_FUNCTION_INFO_V1(skgen_partition_of);

static const KeyLocator *
call_site_locator(FunctionCallInfo fcinfo)
{
	LocatorSite *site = fcinfo->flinfo->fn_extra;

	if (site == NULL)
		site = fcinfo->flinfo->fn_extra =
			MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(LocatorSite));

	if (site->generation != keyspace_generation || site->role != GetUserId() ||
		!keyspace_arg_is(fcinfo, site->keyspace->name))
	{
		LocatorSite fresh = {.generation = keyspace_generation, .role = GetUserId()};

		fresh.keyspace = keyspace_get(keyspace_name_arg(fcinfo));
		rights_require(fresh.keyspace, fresh.role, RIGHT_SEE);
		fresh.locator = history_locator(fresh.keyspace);
		*site = fresh;
	}
	return site->locator;
}

Datum
skgen_partition_of(PG_FUNCTION_ARGS)
{
	const KeyLocator *locator = call_site_locator(fcinfo);
	int64 partition;

	if (PG_ARGISNULL(1) || !history_locate(locator, PG_GETARG_INT64(1), &partition))
		PG_RETURN_NULL();
	PG_RETURN_INT64(partition);
}
