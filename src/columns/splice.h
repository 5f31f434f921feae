/*
 * splice.h
 *		Filling one null integer column of a trigger's row without rebuilding it.
 */
#ifndef SKGEN_SPLICE_H
#define SKGEN_SPLICE_H

#include "access/tupmacs.h"
#include "commands/trigger.h"

/* Zeroed, it declines every row. */
typedef struct Splice
{
	AttrNumber column;
	int width;	/* of the column; 0 if the table's layout does not suit */
	int offset; /* of its value, when no earlier column is null */

	MemoryContext context;
	HeapTupleHeader buffer; /* holds the row that was filled last */
	Size buffer_size;
} Splice;

extern void splice_init(Splice *splice, TupleDesc columns, AttrNumber column);
extern bool splice_open(Splice *splice, const TriggerData *data);

static inline void
splice_store(Splice *splice, const TriggerData *data, Datum value)
{
	TupleTableSlot *slot = data->tg_trigslot;

	store_att_byval((char *) splice->buffer + splice->buffer->t_hoff + splice->offset,
					value, splice->width);

	/*
	 * The slot may have read the column while it was empty, so it starts over.  The
	 * key check will ask for it next: leave a first column as if just read.
	 */
	slot->tts_nvalid = 0;
	if (splice->column == 1)
	{
		slot->tts_values[0] = value;
		slot->tts_isnull[0] = false;
		slot->tts_nvalid = 1;
		((HeapTupleTableSlot *) slot)->off = splice->width;
	}
}

#endif /* SKGEN_SPLICE_H */
