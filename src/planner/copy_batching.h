/*
 * copy_batching.h
 *		Lets COPY insert in batches although a default draws keys.
 */
#ifndef SKGEN_COPY_BATCHING_H
#define SKGEN_COPY_BATCHING_H

#include "nodes/primnodes.h"

extern Node *rewrite_for_copy(const FuncExpr *call, Oid stand_in_schema);

#endif /* SKGEN_COPY_BATCHING_H */
