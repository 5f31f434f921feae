/*
 * line_witness.h
 *		Tells a series whether a line was stored with the number that it was given.
 */
#ifndef SKGEN_LINE_WITNESS_H
#define SKGEN_LINE_WITNESS_H

#include "lib/ilist.h"

#include "lines/line_index.h"
#include "series/counts.h"

/* A statement's latest row, which it may not have tried to store yet. */
typedef struct RowInFlight
{
	Count *count;
	dlist_node link;
	MemoryContextCallback at_statement_end;
} RowInFlight;

extern const Witness *line_witness_for(const Attachment *attachment, Relation table);
extern void line_witness_watch(RowInFlight *row);
extern bool line_was_stored(LineIndex *index, const Datum *parent, int64 number);

#endif /* SKGEN_LINE_WITNESS_H */
