/*
 * fences.h
 *		Ranges of keys that open statements are storing.
 */
#ifndef SKGEN_FENCES_H
#define SKGEN_FENCES_H

#include "counters/counters.h"

typedef struct Fence Fence;

/* Keys are counted from the start of the partition, the first being 1. */
extern Fence *fence_hold(const RunKey *run, int64 partition);
extern void fence_include(Fence *fence, int64 nth);
extern void fence_release(Fence *fence);
extern bool fence_find(const RunKey *run, int64 partition, int64 *lowest,
					   int64 *highest);
extern bool fence_covers(const RunKey *run, int64 partition, int64 nth, int64 *lowest);

#endif /* SKGEN_FENCES_H */
