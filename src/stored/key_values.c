/*
 * key_values.c
 *		Keys as a column holds them, and which of them are strays.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "stored/key_values.h"

static int
compare_numeric(Datum value, int64 integer)
{
	return DatumGetInt32(DirectFunctionCall2(
		numeric_cmp, value, NumericGetDatum(int64_to_numeric(integer))));
}

bool
key_from_numeric(Datum value, int64 *key)
{
	if (compare_numeric(value, PG_INT64_MIN) < 0 ||
		compare_numeric(value, PG_INT64_MAX) > 0)
		return false;
	*key = DatumGetInt64(DirectFunctionCall1(numeric_int8, value));
	return true;
}

/*
 * (key, starting_value, partition_size, ceiling) gives the key's partition.  With
 * a ceiling, the partition's tail has a negative number of its own.  It looks no
 * keyspace up, so that it can run for each row on any server.
 */
PG_FUNCTION_INFO_V1(skgen_key_group);
Datum
skgen_key_group(PG_FUNCTION_ARGS)
{
	Layout layout = {.key_bits = 63};
	int64 partition;
	KeyRange range;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1) || PG_ARGISNULL(2))
		PG_RETURN_NULL();
	layout.starting_value = PG_GETARG_INT64(1);
	layout.partition_size = PG_GETARG_INT64(2);
	if (layout.partition_size < 1 ||
		!layout_locate(&layout, PG_GETARG_INT64(0), &partition))
		PG_RETURN_NULL();

	if (!PG_ARGISNULL(3) && layout_range(&layout, partition, &range) &&
		PG_GETARG_INT64(0) - range.first_key >=
			tail_of(range, PG_GETARG_INT64(3)).after)
		PG_RETURN_INT64(-1 - partition);
	PG_RETURN_INT64(partition);
}

PG_FUNCTION_INFO_V1(skgen_key_ceiling);
Datum
skgen_key_ceiling(PG_FUNCTION_ARGS)
{
	Oid type = PG_GETARG_OID(0);

	if (get_typtype(type) == TYPTYPE_DOMAIN)
		type = getBaseType(type);
	if (!type_holds_keys(type))
		PG_RETURN_NULL();
	PG_RETURN_INT64(type_ceiling(type));
}
