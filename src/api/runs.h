/*
 * runs.h
 *		Starting and ending the runs of a keyspace.
 */
#ifndef SKGEN_RUNS_H
#define SKGEN_RUNS_H

#include "catalog/keyspace.h"

extern void runs_start_first(Keyspace *keyspace);
extern void runs_discard_current(const Keyspace *keyspace);

#endif /* SKGEN_RUNS_H */
