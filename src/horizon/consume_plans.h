/*
 * consume_plans.h
 *		The plans of statements that call skgen_consume().
 */
#ifndef SKGEN_CONSUME_PLANS_H
#define SKGEN_CONSUME_PLANS_H

extern void consume_plans_init(void);

#endif /* SKGEN_CONSUME_PLANS_H */
