/*
 * line_index.h
 *		Finding a parent's highest line number in one table's index.
 */
#ifndef SKGEN_LINE_INDEX_H
#define SKGEN_LINE_INDEX_H

#include "access/skey.h"
#include "access/sdir.h"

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

typedef struct LineSearch
{
	int64 highest;		 /* 0 if there is none */
	TransactionId rival; /* the open transaction that is changing that row, if any */
	int64 deletions;	 /* deleted rows that were passed on the way down to it */
	int64 own_deletions; /* those of them that this transaction deleted */
} LineSearch;

extern LineIndex *line_index_find(Oid table, Relation fired_on,
								  const Attachment *attachment);
extern LineSearch line_index_search(LineIndex *lines, const Datum *parent, int64 above,
									int64 at_most);

#endif /* SKGEN_LINE_INDEX_H */
