/*
 * parent_memo.h
 *		A number remembered for each value of some columns, such as a foreign key.
 */
#ifndef SKGEN_PARENT_MEMO_H
#define SKGEN_PARENT_MEMO_H

#include "columns/column_values.h"

typedef struct ParentMemo ParentMemo;

extern ParentMemo *parent_memo_create(const ColumnValues *parent, TupleDesc columns);
extern uint32 parent_memo_hash(const ParentMemo *memo);
extern int64 *parent_memo_find(ParentMemo *memo, uint32 parent_hash);
extern void parent_memo_add(ParentMemo *memo, uint32 parent_hash, int64 number);
extern void parent_memo_forget(ParentMemo *memo, uint32 parent_hash);
extern void parent_memo_clear(ParentMemo *memo);

#endif /* SKGEN_PARENT_MEMO_H */
