/*
 * kept_plans.h
 *		Plans that outlive a statement.
 */
#ifndef SKGEN_KEPT_PLANS_H
#define SKGEN_KEPT_PLANS_H

#include "executor/spi.h"

extern SPIPlanPtr kept_plan(const char *statement, int nparameters, Oid *types);
extern SPIPlanPtr kept_plan_with(const char *statement, int nparameters, Oid *types,
								 int cursor_options);

#endif /* SKGEN_KEPT_PLANS_H */
