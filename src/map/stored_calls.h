/*
 * stored_calls.h
 *		Finds the index that a stored call named before it was rebuilt.
 */
#ifndef SKGEN_STORED_CALLS_H
#define SKGEN_STORED_CALLS_H

#include "nodes/pg_list.h"

extern List *possible_successors(Oid function, Oid gone);

#endif /* SKGEN_STORED_CALLS_H */
