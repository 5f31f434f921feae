/*
 * utf8_hash.c
 *		The hash that a value would have in a UTF8 database.
 *
 * Strings hash by their bytes, which change when a dump is restored into another
 * encoding.  So elsewhere than in UTF8 we convert each string inside a value, and
 * combine the parts as PostgreSQL's own function for the container does.  Hash
 * partitioning depends on those functions, so they will not change under us.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/multirangetypes.h"
#include "utils/rangetypes.h"
#include "utils/typcache.h"

#include "attach/utf8_hash.h"
#include "compat.h"

typedef uint64 (*HashMethod)(const Utf8Hasher *hasher, Datum value, uint64 seed);

struct Utf8Hasher
{
	HashMethod method;
	TypeCacheEntry *type;
	Oid collation;
	List *parts; /* for the element, the bound, or each field; NULL for a dropped one */
};

static uint64
hash_natively(const Utf8Hasher *hasher, Datum value, uint64 seed)
{
	return DatumGetUInt64(OidFunctionCall2Coll(hasher->type->hash_extended_proc,
											   hasher->collation, value,
											   UInt64GetDatum(seed)));
}

static char *
to_utf8(const char *string)
{
	return pg_server_to_any(string, (int) strlen(string), PG_UTF8);
}

static uint64
hash_string(const char *string, uint64 seed)
{
	string = to_utf8(string);
	return hash_bytes_extended((const unsigned char *) string, (int) strlen(string),
							   seed);
}

static uint64
hash_text(const Utf8Hasher *hasher, Datum value, uint64 seed)
{
	return hash_string(TextDatumGetCString(value), seed);
}

static uint64
hash_padded(const Utf8Hasher *hasher, Datum value, uint64 seed)
{
	return hash_text(hasher, DirectFunctionCall1(rtrim1, value), seed);
}

static uint64
hash_name(const Utf8Hasher *hasher, Datum value, uint64 seed)
{
	return hash_string(NameStr(*DatumGetName(value)), seed);
}

static uint64
hash_citext(const Utf8Hasher *hasher, Datum value, uint64 seed)
{
	const char *string = TextDatumGetCString(value);

	return hash_string(str_tolower(string, strlen(string), DEFAULT_COLLATION_OID),
					   seed);
}

/*
 * jsonb and hstore sort their keys by length in bytes, so they must be built
 * afresh.  Their input functions take any bytes between quotes as they come.
 */
static uint64
hash_document(const Utf8Hasher *hasher, Datum value, uint64 seed)
{
	Oid input, output, parameter;
	bool is_varlena;

	getTypeOutputInfo(hasher->type->type_id, &output, &is_varlena);
	getTypeInputInfo(hasher->type->type_id, &input, &parameter);
	value = OidInputFunctionCall(input, to_utf8(OidOutputFunctionCall(output, value)),
								 parameter, -1);
	return hash_natively(hasher, value, seed);
}

static uint64
add_part(uint64 hash, const Utf8Hasher *part, Datum value, bool isnull, uint64 seed)
{
	return hash * 31 + (isnull ? 0 : utf8_hash(part, value, seed));
}

static uint64
hash_elements(const Utf8Hasher *hasher, Datum value, uint64 seed)
{
	ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(value), 0, NULL);
	uint64 hash = 1;
	bool isnull;

	while (array_iterate(elements, &value, &isnull))
		hash = add_part(hash, linitial(hasher->parts), value, isnull, seed);
	array_free_iterator(elements);
	return hash;
}

static uint64
hash_fields(const Utf8Hasher *hasher, Datum value, uint64 seed)
{
	HeapTupleHeader row = DatumGetHeapTupleHeader(value);
	uint64 hash = 0;
	ListCell *cell;

	foreach (cell, hasher->parts)
	{
		bool isnull;

		if (lfirst(cell) == NULL)
			continue;
		value = GetAttributeByNum(row, (AttrNumber) (foreach_current_index(cell) + 1),
								  &isnull);
		hash = add_part(hash, lfirst(cell), value, isnull, seed);
	}
	return hash;
}

static uint64
hash_bounds(const Utf8Hasher *hasher, Datum value, uint64 seed)
{
	const RangeType *range = DatumGetRangeTypeP(value);
	char flags = range_get_flags(range);
	uint64 hash = hash_bytes_uint32_extended((uint32) flags, seed);
	RangeBound lower, upper;
	bool is_empty;

	range_deserialize(hasher->type, range, &lower, &upper, &is_empty);
	if (RANGE_HAS_LBOUND(flags))
		hash ^= utf8_hash(linitial(hasher->parts), lower.val, seed);
	hash = ROTATE_HIGH_AND_LOW_32BITS(hash);
	if (RANGE_HAS_UBOUND(flags))
		hash ^= utf8_hash(linitial(hasher->parts), upper.val, seed);
	return hash;
}

static uint64
hash_ranges(const Utf8Hasher *hasher, Datum value, uint64 seed)
{
	const Utf8Hasher *part = linitial(hasher->parts);
	const MultirangeType *ranges = DatumGetMultirangeTypeP(value);
	uint64 hash = 1;

	for (int i = 0; i < ranges->rangeCount; i++)
		hash = add_part(hash, part,
						RangeTypePGetDatum(multirange_get_range(part->type, ranges, i)),
						false, seed);
	return hash;
}

static HashMethod
method_for_scalar(Oid function, Oid collation)
{
	const char *name;

	/* A nondeterministic collation hashes ICU's sort key, which has no encoding. */
	if (function == F_HASHTEXTEXTENDED)
		return get_collation_isdeterministic(collation) ? hash_text : hash_natively;
	if (function == F_HASHBPCHAREXTENDED)
		return get_collation_isdeterministic(collation) ? hash_padded : hash_natively;
	if (function == F_HASHNAMEEXTENDED)
		return hash_name;
	if (function == F_JSONB_HASH_EXTENDED)
		return hash_document;

	/* The functions of other extensions have no fixed OIDs. */
	name = get_func_name(function);
	if (strcmp(name, "citext_hash_extended") == 0)
		return hash_citext;
	return strcmp(name, "hstore_hash_extended") == 0 ? hash_document : hash_natively;
}

static Utf8Hasher *
make_hasher(Oid type_id, Oid collation)
{
	Utf8Hasher *hasher = palloc0(sizeof(Utf8Hasher));
	TypeCacheEntry *type = lookup_type_cache(
		getBaseType(type_id), TYPECACHE_HASH_EXTENDED_PROC | TYPECACHE_RANGE_INFO |
								  TYPECACHE_MULTIRANGE_INFO);
	TupleDesc fields;

	check_stack_depth();
	hasher->type = type;
	hasher->collation = OidIsValid(collation) ? collation : DEFAULT_COLLATION_OID;

	switch (type->hash_extended_proc)
	{
		case F_HASH_ARRAY_EXTENDED:
			hasher->method = hash_elements;
			hasher->parts = list_make1(make_hasher(type->typelem, collation));
			break;
		case F_HASH_RANGE_EXTENDED:
			hasher->method = hash_bounds;
			hasher->parts = list_make1(
				make_hasher(type->rngelemtype->type_id, type->rng_collation));
			break;
		case F_HASH_MULTIRANGE_EXTENDED:
			hasher->method = hash_ranges;
			hasher->parts = list_make1(make_hasher(type->rngtype->type_id, InvalidOid));
			break;
		case F_HASH_RECORD_EXTENDED:
			hasher->method = hash_fields;
			fields = lookup_rowtype_tupdesc_copy(type->type_id, -1);
			for (int i = 0; i < fields->natts; i++)
			{
				Form_pg_attribute field = TupleDescAttr(fields, i);

				hasher->parts =
					lappend(hasher->parts,
							field->attisdropped
								? NULL
								: make_hasher(field->atttypid, field->attcollation));
			}
			break;
		default:
			hasher->method =
				method_for_scalar(type->hash_extended_proc, hasher->collation);
	}
	return hasher;
}

static bool
holds_strings(const Utf8Hasher *hasher)
{
	ListCell *cell;

	foreach (cell, hasher->parts)
		if (lfirst(cell) != NULL && holds_strings(lfirst(cell)))
			return true;
	return hasher->parts == NIL && hasher->method != hash_natively;
}

/*
 * NULL if the type's own function gives the right hash, as it does in SQL_ASCII,
 * whose bytes a restore leaves alone.  The type must have such a function.
 */
Utf8Hasher *
utf8_hasher_for(Oid type, Oid collation)
{
	Utf8Hasher *hasher;

	if (GetDatabaseEncoding() == PG_UTF8 || GetDatabaseEncoding() == PG_SQL_ASCII)
		return NULL;
	hasher = make_hasher(type, collation);
	return holds_strings(hasher) ? hasher : NULL;
}

uint64
utf8_hash(const Utf8Hasher *hasher, Datum value, uint64 seed)
{
	return hasher->method(hasher, value, seed);
}
