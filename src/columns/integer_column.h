/*
 * integer_column.h
 *		Reading and writing a column of any integer type.
 */
#ifndef SKGEN_INTEGER_COLUMN_H
#define SKGEN_INTEGER_COLUMN_H

#include "executor/tuptable.h"
#include "utils/relcache.h"

#include "integers.h"

/* A column of type smallint, integer or bigint, or of a domain over one. */
typedef struct IntegerColumn
{
	AttrNumber number;
	Oid type;
	Oid base_type;
	void *domain_cache;
	MemoryContext context;
} IntegerColumn;

extern void integer_column_init(IntegerColumn *column, Oid table, AttrNumber number);
extern bool integer_column_read(const IntegerColumn *column, TupleTableSlot *row,
								int64 *value);
extern Datum integer_column_checked_datum(IntegerColumn *column, Relation table,
										  int64 value);

static inline int64
integer_column_value(const IntegerColumn *column, Datum datum)
{
	return integer_from_datum(datum, column->base_type);
}

/* A value fit to store.  Nothing after a trigger would check its domain. */
static inline Datum
integer_column_datum(IntegerColumn *column, Relation table, int64 value)
{
	if (likely(column->type == INT8OID))
		return Int64GetDatum(value);
	return integer_column_checked_datum(column, table, value);
}

#endif /* SKGEN_INTEGER_COLUMN_H */
