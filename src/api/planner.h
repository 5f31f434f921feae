/*
 * planner.h
 *		Planner support for the functions that draw keys.
 */
#ifndef SKGEN_PLANNER_H
#define SKGEN_PLANNER_H

extern void planner_init(void);

#endif /* SKGEN_PLANNER_H */
