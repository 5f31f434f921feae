/*
 * strays.h
 *		Stepping over the keys that are stored in a partition's tail.
 */
#ifndef SKGEN_STRAYS_H
#define SKGEN_STRAYS_H

#include "draw/claims.h"

extern int64 strays_step_over(const Keyspace *keyspace, Claim *claim,
							  int64 used_before);

#endif /* SKGEN_STRAYS_H */
