/*
 * drawing_functions.h
 *		Tells which functions draw keys.
 */
#ifndef SKGEN_DRAWING_FUNCTIONS_H
#define SKGEN_DRAWING_FUNCTIONS_H

extern bool function_draws(Oid function);
extern bool function_is_volatile(Oid function, void *unused);

#endif /* SKGEN_DRAWING_FUNCTIONS_H */
