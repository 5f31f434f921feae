/*
 * rows.c
 *		Holding and changing the rows of a table.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/rel.h"

#include "columns/rows.h"

/*
 * A slot for the table's rows that can be kept from call to call: it has its
 * own copy of the descriptor, so no resource owner knows of it while it is empty.
 */
TupleTableSlot *
make_unpinned_slot(Relation table, const TupleTableSlotOps *ops)
{
	return MakeSingleTupleTableSlot(CreateTupleDescCopyConstr(RelationGetDescr(table)),
									ops);
}

/*
 * A copy of the row with some columns set.  The slot has taken the row apart
 * already, which heap_modify_tuple would do again.
 */
HeapTuple
row_with_values(TupleTableSlot *row, int count, const AttrNumber *columns,
				const Datum *values)
{
	TupleDesc descriptor = row->tts_tupleDescriptor;
	Datum all_values[MaxHeapAttributeNumber];
	bool all_nulls[MaxHeapAttributeNumber];

	slot_getallattrs(row);
	memcpy(all_values, row->tts_values, descriptor->natts * sizeof(Datum));
	memcpy(all_nulls, row->tts_isnull, descriptor->natts * sizeof(bool));
	for (int i = 0; i < count; i++)
	{
		all_values[columns[i] - 1] = values[i];
		all_nulls[columns[i] - 1] = false;
	}
	return heap_form_tuple(descriptor, all_values, all_nulls);
}

/* The slot would take apart all the columns before the one that is wanted. */
NullableDatum
row_column_unread(TupleTableSlot *row, AttrNumber column)
{
	HeapTuple tuple =
		TTS_IS_BUFFERTUPLE(row) ? ((HeapTupleTableSlot *) row)->tuple : NULL;
	NullableDatum result;

	if (likely(tuple != NULL && column <= HeapTupleHeaderGetNatts(tuple->t_data)))
		result.value =
			fastgetattr(tuple, column, row->tts_tupleDescriptor, &result.isnull);
	else
		result.value = slot_getattr(row, column, &result.isnull);
	return result;
}
