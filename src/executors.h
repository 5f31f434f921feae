/*
 * executors.h
 *		Finding a running executor, where no hook has been told of it.
 */
#ifndef SKGEN_EXECUTORS_H
#define SKGEN_EXECUTORS_H

#include "nodes/execnodes.h"

extern EState *executor_owning(MemoryContext context);
extern ResultRelInfo *executor_new_target(Oid table, EState **executor);

#endif /* SKGEN_EXECUTORS_H */
