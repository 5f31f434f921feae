/*
 * drawing_functions.h
 *		Tells which functions draw keys.
 */
#ifndef SKGEN_DRAWING_FUNCTIONS_H
#define SKGEN_DRAWING_FUNCTIONS_H

#include "nodes/nodes.h"

extern bool function_draws(Oid function);
extern bool expression_draws(Node *expression);
extern bool raw_expression_draws(Node *expression);
extern bool function_is_volatile(Oid function, void *unused);

#endif /* SKGEN_DRAWING_FUNCTIONS_H */
