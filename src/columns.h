/*
 * columns.h
 *		Finding key columns, and reading and writing those of a new row.
 */
#ifndef SKGEN_COLUMNS_H
#define SKGEN_COLUMNS_H

#include "executor/tuptable.h"
#include "utils/relcache.h"

/* A column of type smallint, integer or bigint, or of a domain over one. */
typedef struct IntegerColumn
{
	AttrNumber number;
	Oid type;
	Oid base_type;
	void *domain_cache;
	MemoryContext context;
} IntegerColumn;

/* The values that some columns had in the row last read. */
typedef struct ColumnValues
{
	List *columns;
	Datum *values;
	bool *nulls;
	MemoryContext context;
} ColumnValues;

extern const char *column_name_of(Relation table, AttrNumber number);
extern AttrNumber column_in(Oid other_table, Relation table, AttrNumber number);
extern AttrNumber key_column_named(Oid table, const char *name);

extern void integer_column_init(IntegerColumn *column, Oid table, AttrNumber number);
extern int64 integer_column_value(const IntegerColumn *column, Datum datum);
extern bool integer_column_read(const IntegerColumn *column, TupleTableSlot *row,
								int64 *value);
extern Datum integer_column_datum(IntegerColumn *column, Relation table, int64 value);

extern TupleTableSlot *make_unpinned_slot(Relation table, const TupleTableSlotOps *ops);
extern HeapTuple row_with_values(TupleTableSlot *row, int count,
								 const AttrNumber *columns, const Datum *values);

extern void column_values_init(ColumnValues *last, List *columns);
extern bool column_values_read(ColumnValues *last, TupleTableSlot *row);

#endif /* SKGEN_COLUMNS_H */
