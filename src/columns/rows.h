/*
 * rows.h
 *		Holding and changing the rows of a table.
 */
#ifndef SKGEN_ROWS_H
#define SKGEN_ROWS_H

#include "executor/tuptable.h"
#include "utils/relcache.h"

extern TupleTableSlot *make_unpinned_slot(Relation table, const TupleTableSlotOps *ops);
extern HeapTuple row_with_values(TupleTableSlot *row, int count,
								 const AttrNumber *columns, const Datum *values);

#endif /* SKGEN_ROWS_H */
