/*
 * line_memo.h
 *		The last line number that a statement gave each parent.
 */
#ifndef SKGEN_LINE_MEMO_H
#define SKGEN_LINE_MEMO_H

#include "columns.h"

typedef struct LineMemo LineMemo;

extern LineMemo *line_memo_create(const ColumnValues *parent, TupleDesc columns);
extern int64 *line_memo_find(LineMemo *memo, uint32 parent_hash);
extern void line_memo_add(LineMemo *memo, uint32 parent_hash, int64 number);
extern void line_memo_clear(LineMemo *memo);

#endif /* SKGEN_LINE_MEMO_H */
