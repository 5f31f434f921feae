/*
 * followers.h
 *		Others' triggers on the tables in skgen_catalog.
 */
#ifndef SKGEN_FOLLOWERS_H
#define SKGEN_FOLLOWERS_H

#include "utils/rel.h"

/* The triggers that are ours have names that start with this. */
#define OWN_TRIGGER_PREFIX "skgen_"

static inline bool
trigger_is_ours(const Trigger *trigger)
{
	return strncmp(trigger->tgname, OWN_TRIGGER_PREFIX, strlen(OWN_TRIGGER_PREFIX)) ==
		   0;
}

extern void followers_notify(Relation table, ItemPointer old_row, HeapTuple new_row);

#endif /* SKGEN_FOLLOWERS_H */
