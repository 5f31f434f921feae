/*
 * column_values.c
 *		Noticing when some columns change from one row to the next.
 *
 * What is initialized here lives in the memory context of that moment.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "columns/column_values.h"

/* Starts out as if a row of NULLs had been read. */
void
column_values_init(ColumnValues *last, List *columns)
{
	int count = list_length(columns);

	last->columns = columns;
	last->values = palloc0(count * sizeof(Datum));
	last->nulls = memset(palloc(count * sizeof(bool)), true, count * sizeof(bool));
	last->context = CurrentMemoryContext;
}

/*
 * Copies the values out of a row, and tells whether any has changed.  Equal
 * values that are stored differently count as a change.
 */
bool
column_values_read(ColumnValues *last, TupleTableSlot *row)
{
	bool changed = false;
	ListCell *cell;

	foreach (cell, last->columns)
	{
		int i = foreach_current_index(cell);
		Form_pg_attribute column =
			TupleDescAttr(row->tts_tupleDescriptor, lfirst_int(cell) - 1);
		bool isnull;
		Datum value = slot_getattr(row, lfirst_int(cell), &isnull);
		MemoryContext caller;

		if (isnull == last->nulls[i] &&
			(isnull ||
			 datumIsEqual(value, last->values[i], column->attbyval, column->attlen)))
			continue;

		if (!last->nulls[i] && !column->attbyval)
			pfree(DatumGetPointer(last->values[i]));
		caller = MemoryContextSwitchTo(last->context);
		last->values[i] =
			isnull ? 0 : datumCopy(value, column->attbyval, column->attlen);
		MemoryContextSwitchTo(caller);
		last->nulls[i] = isnull;
		changed = true;
	}
	return changed;
}
