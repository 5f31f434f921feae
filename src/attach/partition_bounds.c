/*
 * partition_bounds.c
 *		What skgen_create_partitions needs to know, and SQL cannot see.
 */
#include "postgres.h"

#include "access/twophase.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/handle.h"

PG_FUNCTION_INFO_V1(skgen_partition_bounds);
PG_FUNCTION_INFO_V1(skgen_fixed_partitions);
PG_FUNCTION_INFO_V1(skgen_lock_capacity);

/* An error unless the constant is a number. */
static Datum
numeric_of(const Const *value)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(value->consttype, &output, &is_varlena);
	return OidInputFunctionCall(
		F_NUMERIC_IN, OidOutputFunctionCall(output, value->constvalue), InvalidOid, -1);
}

static NullableDatum
range_end(const List *columns)
{
	const PartitionRangeDatum *end = linitial(columns);

	if (end->kind != PARTITION_RANGE_DATUM_VALUE)
		return (NullableDatum){.isnull = true};
	return (NullableDatum){numeric_of(castNode(Const, end->value))};
}

static void
put_span(ReturnSetInfo *result, NullableDatum low, NullableDatum high, const char *ends)
{
	Datum values[] = {low.value, high.value, CStringGetTextDatum(ends)};
	bool nulls[] = {low.isnull, high.isnull, false};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

static void
put_bound(ReturnSetInfo *result, const PartitionBoundSpec *bound)
{
	ListCell *cell;

	if (bound->lowerdatums != NIL)
		put_span(result, range_end(bound->lowerdatums), range_end(bound->upperdatums),
				 "[)");
	foreach (cell, bound->listdatums)
	{
		const Const *item = lfirst(cell);
		NullableDatum number = {0};

		if (item->constisnull)
			continue;
		number.value = numeric_of(item);
		put_span(result, number, number, "[]");
	}
}

/* The values that each partition takes, as the arguments of numrange(). */
Datum
skgen_partition_bounds(PG_FUNCTION_ARGS)
{
	List *partitions = find_inheritance_children(PG_GETARG_OID(0), NoLock);
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, partitions)
	{
		HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(lfirst_oid(cell)));
		Datum bound;
		bool isnull;

		if (!HeapTupleIsValid(row))
			continue;
		bound = SysCacheGetAttr(RELOID, row, Anum_pg_class_relpartbound, &isnull);
		if (!isnull)
			put_bound((ReturnSetInfo *) fcinfo->resultinfo,
					  stringToNode(TextDatumGetCString(bound)));
	}
	return (Datum) 0;
}

/* The arguments are a keyspace, and what it is wanted for. */
Datum
skgen_fixed_partitions(PG_FUNCTION_ARGS)
{
	const Keyspace *keyspace =
		keyspace_open(keyspace_name_arg(fcinfo), GetUserId(), RIGHT_SEE, NoLock);

	keyspace_require_fixed(
		keyspace, PG_ARGISNULL(1) ? "this" : text_to_cstring(PG_GETARG_TEXT_PP(1)));
	PG_RETURN_INT64(keyspace->layout.partitions);
}

/* The size that lock.c gives the server's lock table. */
Datum
skgen_lock_capacity(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64((int64) max_locks_per_xact * (MaxBackends + max_prepared_xacts));
}
