/*
 * hashes_badly.c
 *		Lets SQL ask whether a partition size gives keys that hash badly.
 */
#include "postgres.h"

#include "fmgr.h"

#include "layout.h"

PG_FUNCTION_INFO_V1(skgen_hashes_badly);
Datum
skgen_hashes_badly(PG_FUNCTION_ARGS)
{
	int64 size = PG_GETARG_INT64(0);

	if (size < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("partition_size must be at least 1"));
	PG_RETURN_BOOL(layout_hashes_badly(size, PG_GETARG_INT64(1)));
}
