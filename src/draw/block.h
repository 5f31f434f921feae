/*
 * block.h
 *		How far a stored offset runs ahead of the keys drawn.
 */
#ifndef SKGEN_BLOCK_H
#define SKGEN_BLOCK_H

#include "counters/counters.h"

/* Where block_size is not set. */
#define MAX_PACED_BLOCK 65536

extern int64 block_padding(Counter *counter, int64 block_size, int64 capacity,
						   int64 used);

#endif /* SKGEN_BLOCK_H */
