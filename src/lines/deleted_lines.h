/*
 * deleted_lines.h
 *		Searching past deleted lines.
 */
#ifndef SKGEN_DELETED_LINES_H
#define SKGEN_DELETED_LINES_H

#include "columns/column_values.h"
#include "lines/line_index.h"

/* The parent of the row at hand. */
typedef struct LineParent
{
	ColumnValues columns;
	TupleDesc table;
	uint64 hash; /* see parent_hash.c */
} LineParent;

extern LineSearch deleted_lines_search(LineIndex *index, const LineParent *parent);
extern void deleted_lines_note_row(const LineIndex *index, const LineParent *parent,
								   int64 number, bool is_final);

#endif /* SKGEN_DELETED_LINES_H */
