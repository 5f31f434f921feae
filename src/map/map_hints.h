/*
 * map_hints.h
 *		Where skgen_map last saw the row of a natural key.
 */
#ifndef SKGEN_MAP_HINTS_H
#define SKGEN_MAP_HINTS_H

#include "storage/buf.h"
#include "storage/itemptr.h"

typedef struct Hints
{
	struct HintBucket *buckets;
	Buffer *buffers; /* as many as buckets */
	uint32 nbuckets; /* 0 or a power of two */
	uint32 count;
	MemoryContext context;
	Size *allowance; /* bytes left; a table's partitions share it */
} Hints;

/* The buffer that last held the page of a hint, or one that shares its place. */
static inline Buffer *
hints_buffer(const Hints *hints, ItemPointer tid)
{
	return &hints->buffers[ItemPointerGetBlockNumber(tid) & (hints->nbuckets - 1)];
}

extern void hints_init(Hints *hints, Size *allowance);
extern bool hints_make_room(Hints *hints, double count);
extern ItemPointer hints_get(const Hints *hints, uint32 hash);
extern void hints_put(Hints *hints, uint32 hash, ItemPointer tid);

#endif /* SKGEN_MAP_HINTS_H */
