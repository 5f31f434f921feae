/*
 * line_index.h
 *		Finding a parent's highest line number in one table's index.
 */
#ifndef SKGEN_LINE_INDEX_H
#define SKGEN_LINE_INDEX_H

#include "access/skey.h"
#include "access/sdir.h"
#include "utils/snapshot.h"

#include "columns/attachment.h"
#include "columns/integer_column.h"

typedef struct LineIndex
{
	Oid table;
	Relation open_table; /* if it is the one being inserted into */
	Oid index;
	TupleTableSlot *row; /* empty between searches */
	IntegerColumn number;
	ScanDirection downwards;
	int parent_columns;
	int sources[INDEX_MAX_KEYS]; /* which of the attachment's each key compares */
	ScanKeyData keys[FLEXIBLE_ARRAY_MEMBER];
} LineIndex;

extern LineIndex *line_index_find(Oid table, Relation fired_on,
								  const Attachment *attachment);
extern int64 line_index_highest(LineIndex *lines, const Datum *parent, int64 at_most,
								Snapshot snapshot);

#endif /* SKGEN_LINE_INDEX_H */
