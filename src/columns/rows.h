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
extern NullableDatum row_column_unread(TupleTableSlot *row, AttrNumber column);

/* Like slot_getattr(), but quicker for a row that has been made a tuple. */
static inline NullableDatum
row_column(TupleTableSlot *row, AttrNumber column)
{
	if (row->tts_nvalid < column)
		return row_column_unread(row, column);
	return (NullableDatum){row->tts_values[column - 1], row->tts_isnull[column - 1]};
}

#endif /* SKGEN_ROWS_H */
