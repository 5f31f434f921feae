/*
 * volatile_calls.h
 *		Finds the volatile calls in a LATERAL item, and what makes each run again.
 */
#ifndef SKGEN_VOLATILE_CALLS_H
#define SKGEN_VOLATILE_CALLS_H

#include "nodes/pathnodes.h"

typedef struct VolatileCall
{
	Oid function;
	Relids drivers; /* it runs again for each new row of these relations */
} VolatileCall;

extern List *volatile_calls_in(PlannerInfo *root, RangeTblEntry *item);

#endif /* SKGEN_VOLATILE_CALLS_H */
