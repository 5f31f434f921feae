/*
 * ordered_batch.h
 *		Batched inserts whose client counts on rising keys.
 */
#ifndef SKGEN_ORDERED_BATCH_H
#define SKGEN_ORDERED_BATCH_H

#include "executor/execdesc.h"

#include "draw/draw.h"

extern bool ordered_batch_is_running(void);
extern int64 ordered_batch_turn(DrawState *draw);
extern int64 ordered_batch_key(DrawState *draw);
extern void ordered_batch_finish(const QueryDesc *query);

#endif /* SKGEN_ORDERED_BATCH_H */
