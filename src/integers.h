/*
 * integers.h
 *		Values of any of the three integer types.
 */
#ifndef SKGEN_INTEGERS_H
#define SKGEN_INTEGERS_H

#include "catalog/pg_type.h"

static inline bool
is_integer_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

static inline int64
integer_from_datum(Datum value, Oid type)
{
	Assert(is_integer_type(type));
	if (type == INT8OID)
		return DatumGetInt64(value);
	return type == INT4OID ? DatumGetInt32(value) : DatumGetInt16(value);
}

#endif /* SKGEN_INTEGERS_H */
