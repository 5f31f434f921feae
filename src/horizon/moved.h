/*
 * moved.h
 *		The partitions that have been drawn from since a consumer's epoch.
 */
#ifndef SKGEN_MOVED_H
#define SKGEN_MOVED_H

#include "horizon/positions.h"

typedef struct Moved
{
	const Layout *layout;
	int64 *partitions; /* in order */
	int64 count;
	int64 room;
	bool any_may_have;
	uint64 entries_read; /* of the ledger, to find them */
} Moved;

extern Moved *moved_since(const Consumer *consumer);
extern int64 moved_find(const Moved *moved, int64 partition);
extern bool moved_includes(const Moved *moved, int64 partition);
extern bool moved_wants_new_epoch(const Moved *moved, int64 partitions_read,
								  bool returns_keys);

#endif /* SKGEN_MOVED_H */
