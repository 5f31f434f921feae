/*
 * splice.c
 *		Filling one null integer column of a trigger's row without rebuilding it.
 *
 * The usual way is to take the row apart and return a new one, which the
 * executor then copies.  That costs several times as much as drawing the key.
 * But a key nearly always comes first, or after columns of fixed width, and then
 * the new row is the old one with a few bytes let in.  We write that to a buffer
 * and point the slot's own tuple at it, so the executor has nothing to copy.
 * The bytes are those that heap_form_tuple would give.
 *
 * The slot frees its tuple as one chunk, which leaves the buffer alone.  The
 * buffer is not in per-tuple memory, because RETURNING can run another INSERT of
 * the same statement, which resets that while our row is still in use.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tupmacs.h"
#include "catalog/pg_type.h"
#include "port/pg_bitutils.h"

#include "columns/splice.h"

/* Each partition has a buffer, so wider rows take the usual way. */
#define MAX_BUFFER_SIZE 2048

static int
alignment_of(Form_pg_attribute column)
{
	return (int) att_align_nominal(1, column->attalign);
}

/* The buffer will live in the current memory context. */
void
splice_init(Splice *splice, TupleDesc columns, AttrNumber column)
{
	int width = TupleDescAttr(columns, column - 1)->attlen;
	int offset = 0;

	*splice = (Splice){.column = column, .context = CurrentMemoryContext};
	for (int i = 0; i < column - 1; i++)
	{
		Form_pg_attribute earlier = TupleDescAttr(columns, i);

		if (earlier->attlen < 0)
			return;
		offset = (int) att_align_nominal(offset, earlier->attalign) + earlier->attlen;
	}

	/* Later values all move by the width, which must leave them aligned. */
	if (offset % width != 0)
		return;
	for (int i = column; i < columns->natts; i++)
		if (alignment_of(TupleDescAttr(columns, i)) > width)
			return;

	splice->width = width;
	splice->offset = offset;
}

/* The first null column, counting from 0 and passing over one; else natts. */
static inline int
first_other_null(const HeapTupleHeaderData *row, int passed_over)
{
	int natts = HeapTupleHeaderGetNatts(row);

	for (int first = 0; first < natts; first += BITS_PER_BYTE)
	{
		uint32 nulls = (uint8) ~row->t_bits[first / BITS_PER_BYTE];

		if (first == (passed_over & ~(BITS_PER_BYTE - 1)))
			nulls &= ~(1U << (passed_over % BITS_PER_BYTE));
		if (nulls != 0)
			return Min(first + pg_rightmost_one_pos32(nulls), natts);
	}
	return natts;
}

static pg_noinline bool
grow_buffer(Splice *splice, Size size)
{
	if (size > MAX_BUFFER_SIZE)
		return false;

	/* The old buffer is left to its context: together they are smaller than this. */
	size = pg_nextpower2_size_t(size);
	splice->buffer = MemoryContextAllocZero(splice->context, size);
	splice->buffer_size = size;
	return true;
}

/*
 * Makes room for the column in both tg_trigtuple and tg_trigslot, to be followed
 * by splice_store().  In between, the other columns can be read at their usual
 * offsets.  False if the column is not null, or if the row has to be rebuilt.
 */
bool
splice_open(Splice *splice, const TriggerData *data)
{
	TupleTableSlot *slot = data->tg_trigslot;
	HeapTuple tuple = data->tg_trigtuple;
	const HeapTupleHeaderData *old = tuple->t_data;
	int natts = HeapTupleHeaderGetNatts(old);
	int index = splice->column - 1;
	Size data_size = tuple->t_len - old->t_hoff;
	HeapTupleHeader new;
	int other_null;
	char *target;

	if (splice->width == 0 || index >= natts || !HeapTupleHasNulls(tuple) ||
		!att_isnull(index, old->t_bits) || !TTS_IS_BUFFERTUPLE(slot) ||
		((BufferHeapTupleTableSlot *) slot)->base.tuple != tuple)
		return false;
	other_null = first_other_null(old, index);
	if (other_null < index)
		return false;
	if (unlikely(tuple->t_len + splice->width > splice->buffer_size) &&
		!grow_buffer(splice, tuple->t_len + splice->width))
		return false;

	new = splice->buffer;
	if (other_null < natts)
	{
		memcpy(new, old, old->t_hoff);
		new->t_bits[index / BITS_PER_BYTE] |= 1 << (index % BITS_PER_BYTE);
	}
	else
	{
		/* With its last null, the row loses its bitmap. */
		memcpy(new, old, MAXALIGN(SizeofHeapTupleHeader));
		new->t_infomask &= ~HEAP_HASNULL;
		new->t_bits[0] = 0;
		new->t_hoff = MAXALIGN(SizeofHeapTupleHeader);
	}

	target = (char *) new + new->t_hoff;
	if (splice->offset > 0)
		memcpy(target, (const char *) old + old->t_hoff, splice->offset);
	memcpy(target + splice->offset + splice->width,
		   (const char *) old + old->t_hoff + splice->offset,
		   data_size - splice->offset);

	tuple->t_data = new;
	tuple->t_len = new->t_hoff + data_size + splice->width;

	/* The slot remembers how far into the old row it had read. */
	slot->tts_nvalid = 0;
	return true;
}
