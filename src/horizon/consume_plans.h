/*
 * consume_plans.h
 *		The plans of statements that call skgen_consume().
 */
#ifndef SKGEN_CONSUME_PLANS_H
#define SKGEN_CONSUME_PLANS_H

#include "nodes/plannodes.h"

extern void consume_plans_forgo_jit(PlannedStmt *plan);

#endif /* SKGEN_CONSUME_PLANS_H */
