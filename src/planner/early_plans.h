/*
 * early_plans.h
 *		Deals with the plans that were made before the library was loaded.
 */
#ifndef SKGEN_EARLY_PLANS_H
#define SKGEN_EARLY_PLANS_H

extern void early_plans_init(void);

#endif /* SKGEN_EARLY_PLANS_H */
