/*
 * key_by.c
 *		From a list of values to a partition, the same way for ever.
 *
 * Stored keys depend on every constant and step in this file: none may change.
 *
 * Values go through their types' extended hash functions, which PostgreSQL
 * cannot change either, because hash partitioning rests on them.  Those already
 * agree across the integer types and across the string types.  Where they hash
 * something that a restore can alter, an enum's OID or the bytes of the
 * database's encoding, we hash the label or the UTF-8 instead (utf8_hash.c).
 *
 * hashint8 folds a bigint's halves together first, so keys that lie 2^33 apart
 * share few hashes.  That cannot change either.  It costs an even spread, never
 * a wrong answer, and attaching says so where it can tell.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "attach/key_by.h"
#include "attach/utf8_hash.h"
#include "catalog/handle.h"
#include "columns/rows.h"
#include "compat.h"

#define HASH_SEED UINT64CONST(0x736B67656E)
#define HASH_OF_NULL UINT64CONST(0x9E3779B97F4A7C15)

/* A call site of skgen_key_by. */
typedef struct KeyByCall
{
	KeyspaceHandle handle;
	bool takes_array;
	ValueHasher hashers[FLEXIBLE_ARRAY_MEMBER];
} KeyByCall;

/* Does the type's hash depend on OIDs, which differ after a restore? */
static bool
hashes_oids(Oid type)
{
	TypeCacheEntry *entry = lookup_type_cache(
		getBaseType(type), TYPECACHE_HASH_EXTENDED_PROC | TYPECACHE_TUPDESC);

	check_stack_depth();
	if (IsTrueArrayType(entry))
		return hashes_oids(entry->typelem);
	switch (entry->typtype)
	{
		case TYPTYPE_ENUM:
			return true;
		case TYPTYPE_RANGE:
			return hashes_oids(get_range_subtype(entry->type_id));
		case TYPTYPE_MULTIRANGE:
			return hashes_oids(get_multirange_range(entry->type_id));
		case TYPTYPE_COMPOSITE:
			for (int i = 0; i < entry->tupDesc->natts; i++)
			{
				Form_pg_attribute field = TupleDescAttr(entry->tupDesc, i);

				if (!field->attisdropped && hashes_oids(field->atttypid))
					return true;
			}
			return false;
		default:
			/* regclass and its kin */
			return entry->hash_extended_proc == F_HASHOIDEXTENDED &&
				   entry->type_id != OIDOID;
	}
}

static Datum
literal_to_text(PG_FUNCTION_ARGS)
{
	return CStringGetTextDatum(PG_GETARG_CSTRING(0));
}

static Datum
enum_to_text(PG_FUNCTION_ARGS)
{
	return DirectFunctionCall1(literal_to_text, enum_out(fcinfo));
}

void
key_by_prepare(ValueHasher *hasher, Oid type, Oid collation)
{
	Oid function;

	type = getBaseType(type);
	hasher->to_text = type == UNKNOWNOID   ? literal_to_text
					  : type == NAMEOID	   ? name_text
					  : type == BPCHAROID  ? rtrim1
					  : type_is_enum(type) ? enum_to_text
										   : NULL;
	if (hasher->to_text != NULL)
		type = TEXTOID;

	function =
		lookup_type_cache(type, TYPECACHE_HASH_EXTENDED_PROC)->hash_extended_proc;
	if (!OidIsValid(function))
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
			errmsg("cannot key by a value of type %s", format_type_be(type)),
			errdetail("The type has no extended hash function."),
			errhint(
				"Use a type that has one, such as text or jsonb, and give the fields of a row one by one."));
	if (hashes_oids(type))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot key by a value of type %s", format_type_be(type)),
			errdetail("Its hash depends on OIDs, which change in a dump and restore."),
			errhint("Use the value as text."));

	fmgr_info(function, &hasher->function);
	if (!OidIsValid(collation))
		collation = DEFAULT_COLLATION_OID;
	hasher->as_utf8 = utf8_hasher_for(type, collation);

	hasher->call = palloc(SizeForFunctionCallInfo(2));
	InitFunctionCallInfoData(*hasher->call, &hasher->function, 2, collation, NULL,
							 NULL);
	hasher->call->args[0].isnull = false;
	hasher->call->args[1] = (NullableDatum){UInt64GetDatum(HASH_SEED)};
}

static pg_attribute_always_inline uint64
hash_value(ValueHasher *hasher, Datum value)
{
	Datum hash;

	if (unlikely(hasher->to_text != NULL))
		value = DirectFunctionCall1(hasher->to_text, value);
	if (unlikely(hasher->as_utf8 != NULL))
		return utf8_hash(hasher->as_utf8, value, HASH_SEED);

	hasher->call->args[0].value = value;
	hasher->call->isnull = false;
	hash = FunctionCallInvoke(hasher->call);
	if (unlikely(hasher->call->isnull))
		elog(ERROR, "function %u returned NULL", hasher->function.fn_oid);
	return DatumGetUInt64(hash);
}

/* Folds one more value into a hash, which starts at 0.  Order matters. */
static pg_attribute_always_inline uint64
add_value(uint64 hash, ValueHasher *hasher, Datum value, bool isnull)
{
	hash ^= unlikely(isnull) ? HASH_OF_NULL : hash_value(hasher, value);
	hash *= UINT64CONST(0xD6E8FEB86659FD93);
	return hash ^ (hash >> 32);
}

/* The hash of these columns, which have a hasher each. */
uint64
key_by_row(ValueHasher *hashers, const List *columns, TupleTableSlot *row)
{
	uint64 hash = 0;
	ListCell *cell;

	foreach (cell, columns)
	{
		NullableDatum column = row_column(row, lfirst_int(cell));

		hash = add_value(hash, hashers++, column.value, column.isnull);
	}
	return hash;
}

/*
 * Jump consistent hashing (Lamping and Veach), in integers.  The hash seeds a
 * rising series of partitions that does not depend on how many there are, and
 * the answer is the last that exists.  So growth only ever moves a value up.
 */
int64
key_by_partition(const Layout *layout, uint64 hash)
{
	uint64 chosen = 0;

	for (;;)
	{
		uint64 dividend = (chosen + 1) << 31;
		uint64 divisor;

		hash = hash * UINT64CONST(2862933555777941757) + 1;
		divisor = (hash >> 33) + 1;

		/* Their quotient comes next.  This test need not wait for a division. */
		if (dividend >= layout->partitions * divisor)
			return layout->first_partition + chosen;
		chosen = dividend / divisor;
	}
}

/* Each argument keeps its own collation, as the columns of an attachment do. */
static KeyByCall *
prepare_call(FunctionCallInfo fcinfo)
{
	FuncExpr *expression = (FuncExpr *) fcinfo->flinfo->fn_expr;
	MemoryContext caller;
	KeyByCall *call;

	if (expression == NULL || !IsA(expression, FuncExpr))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("skgen_key_by must be called as a function"));

	caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
	call =
		palloc0(offsetof(KeyByCall, hashers) + (PG_NARGS() - 1) * sizeof(ValueHasher));

	call->takes_array = get_fn_expr_variadic(fcinfo->flinfo);
	for (int i = 1; i < PG_NARGS(); i++)
	{
		Node *argument = list_nth(expression->args, i);
		Oid type = exprType(argument);

		key_by_prepare(&call->hashers[i - 1],
					   call->takes_array ? get_base_element_type(type) : type,
					   exprCollation(argument));
	}
	MemoryContextSwitchTo(caller);
	return call;
}

static uint64
hash_elements(FunctionCallInfo fcinfo, ValueHasher *hasher)
{
	ArrayType *array = PG_ARGISNULL(1) ? NULL : PG_GETARG_ARRAYTYPE_P(1);
	ArrayIterator elements;
	uint64 hash = 0;
	Datum value;
	bool isnull;

	if (array == NULL || ARR_NDIM(array) == 0)
		ereport(ERROR,
				errcode(array == NULL ? ERRCODE_NULL_VALUE_NOT_ALLOWED
									  : ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("skgen_key_by needs at least one value"),
				errdetail("The VARIADIC array is null or empty."));

	elements = array_create_iterator(array, 0, NULL);
	while (array_iterate(elements, &value, &isnull))
		hash = add_value(hash, hasher, value, isnull);
	array_free_iterator(elements);
	return hash;
}

PG_FUNCTION_INFO_V1(skgen_key_by);
Datum
skgen_key_by(PG_FUNCTION_ARGS)
{
	KeyByCall *call = fcinfo->flinfo->fn_extra;
	const Keyspace *keyspace;
	uint64 hash = 0;

	if (call == NULL)
		call = fcinfo->flinfo->fn_extra = prepare_call(fcinfo);

	/* The lock keeps growth from coming between this answer and a draw. */
	keyspace = handle_get_arg(&call->handle, fcinfo, RIGHT_SEE, DrawLock);
	keyspace_require_fixed(keyspace, "skgen_key_by");

	if (call->takes_array)
		hash = hash_elements(fcinfo, &call->hashers[0]);
	else
		for (int i = 1; i < PG_NARGS(); i++)
			hash = add_value(hash, &call->hashers[i - 1], PG_GETARG_DATUM(i),
							 PG_ARGISNULL(i));

	PG_RETURN_INT64(key_by_partition(&keyspace->layout, hash));
}
