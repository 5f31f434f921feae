/*
 * parent_hash.c
 *		A hash that equal parents share, and different ones do not.
 *
 * It names the parent's lock.  If 1 and 1.0 differed, two inserts could take one
 * number; if two parents collided, unrelated transactions could deadlock.
 *
 * A type's own hash function sees to the first, but bigint's fails the second (see
 * hashing.h), as do all that are built on it: those of timestamps, and of arrays,
 * rows and ranges of bigint.  So a value whose bits decide its equality is hashed
 * by its bits, and containers are taken apart.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/nbtree.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/multirangetypes.h"
#include "utils/rangetypes.h"
#include "utils/typcache.h"

#include "compat.h"
#include "hashing.h"
#include "lines/parent_hash.h"

typedef enum HashMethod
{
	HASH_BITS,
	HASH_BY_FUNCTION,
	HASH_IMAGE,
	HASH_ELEMENTS,
	HASH_FIELDS,
	HASH_BOUNDS,
	HASH_RANGES,
	HASH_NOTHING, /* no way is known, so all values share a lock */
} HashMethod;

typedef struct TypeHasher
{
	HashMethod method;
	TypeCacheEntry *type;
	Oid collation;
	List *parts; /* a container's hashers; NULL for a dropped field */
} TypeHasher;

struct ParentHasher
{
	uint64 seed;
	List *columns;
};

/* Are values of the type equal only if their bytes are? */
static bool
equal_means_identical(const TypeCacheEntry *type, Oid collation)
{
	Oid test = get_opfamily_proc(type->btree_opf, type->btree_opintype,
								 type->btree_opintype, BTEQUALIMAGE_PROC);

	return OidIsValid(test) &&
		   DatumGetBool(OidFunctionCall1Coll(test, collation,
											 ObjectIdGetDatum(type->btree_opintype)));
}

static TypeHasher *
make_hasher(Oid type_id, Oid collation)
{
	TypeHasher *hasher = palloc0(sizeof(TypeHasher));
	TypeCacheEntry *type = lookup_type_cache(
		getBaseType(type_id), TYPECACHE_BTREE_OPFAMILY | TYPECACHE_RANGE_INFO |
								  TYPECACHE_HASH_EXTENDED_PROC_FINFO);

	check_stack_depth();
	hasher->type = type;
	hasher->collation = collation;

	if (type->typbyval && equal_means_identical(type, collation))
		hasher->method = HASH_BITS;
	else if (IsTrueArrayType(type))
	{
		hasher->method = HASH_ELEMENTS;
		hasher->parts = list_make1(make_hasher(type->typelem, collation));
	}
	else if (type->typtype == TYPTYPE_RANGE)
	{
		hasher->method = HASH_BOUNDS;
		hasher->parts =
			list_make1(make_hasher(type->rngelemtype->type_id, type->rng_collation));
	}
	else if (type->typtype == TYPTYPE_MULTIRANGE)
	{
		hasher->method = HASH_RANGES;
		hasher->parts =
			list_make1(make_hasher(get_multirange_range(type->type_id), collation));
	}
	else if (type->typtype == TYPTYPE_COMPOSITE)
	{
		TupleDesc fields = lookup_rowtype_tupdesc_copy(type->type_id, -1);

		hasher->method = HASH_FIELDS;
		for (int i = 0; i < fields->natts; i++)
		{
			Form_pg_attribute field = TupleDescAttr(fields, i);

			hasher->parts = lappend(
				hasher->parts, field->attisdropped
								   ? NULL
								   : make_hasher(field->atttypid, field->attcollation));
		}
	}
	else if (OidIsValid(type->hash_extended_proc))
		hasher->method = HASH_BY_FUNCTION;
	else if (equal_means_identical(type, collation))
		hasher->method = HASH_IMAGE;
	else
		hasher->method = HASH_NOTHING;
	return hasher;
}

static uint64 add_value(uint64 hash, const TypeHasher *hasher, Datum value);

static uint64
add_elements(uint64 hash, const TypeHasher *hasher, Datum array)
{
	ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
	Datum value;
	bool isnull;

	while (array_iterate(elements, &value, &isnull))
	{
		hash = hash_add(hash, isnull);
		if (!isnull)
			hash = add_value(hash, linitial(hasher->parts), value);
	}
	return hash;
}

static uint64
add_fields(uint64 hash, const TypeHasher *hasher, Datum row)
{
	HeapTupleHeader header = DatumGetHeapTupleHeader(row);

	for (int i = 0; i < list_length(hasher->parts); i++)
	{
		const TypeHasher *field = list_nth(hasher->parts, i);
		bool isnull = true;
		Datum value =
			field ? GetAttributeByNum(header, (AttrNumber) (i + 1), &isnull) : 0;

		hash = hash_add(hash, isnull);
		if (!isnull)
			hash = add_value(hash, field, value);
	}
	return hash;
}

static uint64
add_bounds(uint64 hash, const TypeHasher *hasher, Datum value)
{
	RangeType *range = DatumGetRangeTypeP(value);
	RangeBound bounds[2];
	bool empty;

	range_deserialize(hasher->type, range, &bounds[0], &bounds[1], &empty);
	hash = hash_add(hash, (uint8) range_get_flags(range));
	for (int i = 0; i < 2; i++)
		if (!empty && !bounds[i].infinite)
			hash = add_value(hash, linitial(hasher->parts), bounds[i].val);
	return hash;
}

static uint64
add_ranges(uint64 hash, const TypeHasher *range, Datum value)
{
	MultirangeType *ranges = DatumGetMultirangeTypeP(value);

	for (int i = 0; i < (int) ranges->rangeCount; i++)
		hash = add_bounds(
			hash, range,
			RangeTypePGetDatum(multirange_get_range(range->type, ranges, i)));
	return hash;
}

static uint64
add_value(uint64 hash, const TypeHasher *hasher, Datum value)
{
	int length = hasher->type->typlen;
	const struct varlena *image;

	switch (hasher->method)
	{
		case HASH_BITS:
			/* A Datum's spare bits depend on where it came from. */
			return hash_add(hash, (uint64) value << (64 - length * BITS_PER_BYTE));
		case HASH_BY_FUNCTION:
			return hash_add(hash, DatumGetUInt64(FunctionCall2Coll(
									  &hasher->type->hash_extended_proc_finfo,
									  hasher->collation, value, UInt64GetDatum(0))));
		case HASH_IMAGE:
			if (length != -1)
				return hash_bytes_extended((unsigned char *) DatumGetPointer(value),
										   (int) datumGetSize(value, false, length),
										   hash);
			image = PG_DETOAST_DATUM(value);
			return hash_bytes_extended((const unsigned char *) image,
									   (int) VARSIZE(image), hash);
		case HASH_ELEMENTS:
			return add_elements(hash, hasher, value);
		case HASH_FIELDS:
			return add_fields(hash, hasher, value);
		case HASH_BOUNDS:
			return add_bounds(hash, hasher, value);
		case HASH_RANGES:
			return add_ranges(hash, linitial(hasher->parts), value);
		case HASH_NOTHING:
			break;
	}
	return hash;
}

/* The seed tells these parents from those of other line numbers. */
ParentHasher *
parent_hasher_create(TupleDesc table, List *columns, uint64 seed)
{
	ParentHasher *hasher = palloc0(sizeof(ParentHasher));
	ListCell *cell;

	hasher->seed = seed;
	foreach (cell, columns)
	{
		Form_pg_attribute column = TupleDescAttr(table, lfirst_int(cell) - 1);

		hasher->columns = lappend(hasher->columns,
								  make_hasher(column->atttypid, column->attcollation));
	}
	return hasher;
}

/* None of the values may be null. */
uint64
parent_hash(const ParentHasher *hasher, const Datum *parent)
{
	uint64 hash = hasher->seed;

	for (int i = 0; i < list_length(hasher->columns); i++)
		hash = add_value(hash, list_nth(hasher->columns, i), parent[i]);
	return hash;
}
