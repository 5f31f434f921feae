/*
 * executor_hooks.h
 *		Tells the features of each statement's start and end.
 */
#ifndef SKGEN_EXECUTOR_HOOKS_H
#define SKGEN_EXECUTOR_HOOKS_H

extern void executor_hooks_init(void);

#endif /* SKGEN_EXECUTOR_HOOKS_H */
