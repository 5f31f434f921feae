/*
 * positions.h
 *		How far each node's partition has got, between nodes.
 */
#ifndef SKGEN_POSITIONS_H
#define SKGEN_POSITIONS_H

#include "catalog/keyspace.h"

/* What the node that looks after a partition says when it is told of a key. */
typedef struct Answer
{
	int64 last_key; /* no key of the partition up to here will be drawn */
	uint64 moves;	/* changes when the partition moves without a draw */
} Answer;

extern void positions_count_move(const Keyspace *keyspace);
extern void positions_pass_here(const char *name, int64 key);
extern bool positions_pass_on(const Keyspace *keyspace, int64 partition, int64 key,
							  int64 margin, bool is_stored, Answer *answer);
extern int32 positions_highest_group(void);

#endif /* SKGEN_POSITIONS_H */
