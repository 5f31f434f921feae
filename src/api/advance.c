/*
 * advance.c
 *		The SQL functions that move partitions past keys used elsewhere.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"

#include "arguments.h"
#include "columns/lookup.h"
#include "stored/sync.h"

PG_FUNCTION_INFO_V1(skgen_advance);
PG_FUNCTION_INFO_V1(skgen_sync);

Datum
skgen_advance(PG_FUNCTION_ARGS)
{
	int64 partition = required_int64_arg(fcinfo, 1, "partition");
	int64 next_key = required_int64_arg(fcinfo, 2, "next_key");
	DrawState draw;
	KeyRange range;

	draw_open(&draw, keyspace_name_arg(fcinfo), GetUserId());
	range = keyspace_range(draw.handle.keyspace, partition);
	if (next_key < range.first_key || next_key - 1 > range_last_key(range))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("key %lld is outside partition %lld of keyspace \"%s\"",
					   (long long) next_key, (long long) partition,
					   draw.handle.keyspace->name),
				errdetail("Its keys are %lld to %lld.", (long long) range.first_key,
						  (long long) range_last_key(range)),
				errhint("Find a key's partition with skgen_partition_of()."));

	draw_up_to(&draw, partition, next_key - range.first_key);
	PG_RETURN_VOID();
}

/* Takes a keyspace, a table and a column. */
Datum
skgen_sync(PG_FUNCTION_ARGS)
{
	Oid table = DatumGetObjectId(required_arg(fcinfo, 1, "tbl"));
	const char *column = TextDatumGetCString(required_arg(fcinfo, 2, "key_column"));
	DrawState draw;

	draw_open(&draw, keyspace_name_arg(fcinfo), GetUserId());
	LockRelationOid(table, AccessShareLock);
	PG_RETURN_INT64(
		sync_column(&draw, table, key_column_named(table, column), SYNC_ALL_KEYS));
}
