/*
 * key_values.h
 *		Keys as a column holds them, and which of them are strays.
 */
#ifndef SKGEN_KEY_VALUES_H
#define SKGEN_KEY_VALUES_H

#include "integers.h"
#include "layout.h"

/*
 * The last thousandth of a partition, or of as much of it as a column's type can
 * hold.  People put sentinels there, and to move past one would use up the
 * partition.  Both numbers count keys from the start of the partition.
 */
typedef struct Tail
{
	int64 after;
	int64 end;
} Tail;

static inline bool
type_holds_keys(Oid type)
{
	return is_integer_type(type) || type == NUMERICOID;
}

static inline int64
type_ceiling(Oid type)
{
	return type == INT2OID	 ? PG_INT16_MAX
		   : type == INT4OID ? PG_INT32_MAX
							 : PG_INT64_MAX;
}

static inline Tail
tail_of(KeyRange range, int64 ceiling)
{
	int64 end = range.capacity;

	if (ceiling < range_last_key(range))
		end = ceiling < range.first_key ? 0 : ceiling - range.first_key + 1;
	return (Tail){end - end / 1000, end};
}

/*
 * Is a partition's nth key a stray?  Not once the partition is within a tail's
 * length of its tail: from then on, it gains no more of them.
 */
static inline bool
is_stray(Tail tail, int64 n, int64 used)
{
	return n > tail.after && used < tail.after - (tail.end - tail.after);
}

extern bool key_from_numeric(Datum value, int64 *key);

/* False for a numeric that is no bigint. */
static inline bool
key_from_datum(Datum value, Oid type, int64 *key)
{
	if (unlikely(type == NUMERICOID))
		return key_from_numeric(value, key);
	*key = integer_from_datum(value, type);
	return true;
}

#endif /* SKGEN_KEY_VALUES_H */
