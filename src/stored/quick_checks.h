/*
 * quick_checks.h
 *		Spares a statement the compiling of key checks.
 */
#ifndef SKGEN_QUICK_CHECKS_H
#define SKGEN_QUICK_CHECKS_H

#include "executor/execdesc.h"

extern void quick_checks_install(const QueryDesc *query);

#endif /* SKGEN_QUICK_CHECKS_H */
