/*
 * column_values.h
 *		Noticing when some columns change from one row to the next.
 */
#ifndef SKGEN_COLUMN_VALUES_H
#define SKGEN_COLUMN_VALUES_H

#include "executor/tuptable.h"

/* The values that some columns had in the row last read. */
typedef struct ColumnValues
{
	List *columns;
	Datum *values;
	bool *nulls;
	MemoryContext context;
} ColumnValues;

extern void column_values_init(ColumnValues *last, List *columns);
extern bool column_values_read(ColumnValues *last, TupleTableSlot *row);

#endif /* SKGEN_COLUMN_VALUES_H */
