/*
 * rows.h
 *		Holding and changing the rows of a table.
 */
#ifndef SKGEN_ROWS_H
#define SKGEN_ROWS_H

#include "access/htup_details.h"
#include "executor/tuptable.h"
#include "utils/relcache.h"

extern TupleTableSlot *make_unpinned_slot(Relation table, const TupleTableSlotOps *ops);
extern HeapTuple row_with_values(TupleTableSlot *row, int count,
								 const AttrNumber *columns, const Datum *values);

/*
 * slot_getattr() for a row that has been through a trigger.  That is a tuple, and
 * the slot would take apart all the columns before the one that is wanted.
 */
static pg_attribute_always_inline Datum
row_column(TupleTableSlot *row, AttrNumber column, bool *isnull)
{
	if (row->tts_nvalid < column && TTS_IS_BUFFERTUPLE(row))
	{
		HeapTuple tuple = ((HeapTupleTableSlot *) row)->tuple;

		if (tuple != NULL && column <= HeapTupleHeaderGetNatts(tuple->t_data))
			return fastgetattr(tuple, column, row->tts_tupleDescriptor, isnull);
	}
	return slot_getattr(row, column, isnull);
}

#endif /* SKGEN_ROWS_H */
