/*
 * quick_checks.h
 *		Spares a statement the compiling of key checks.
 */
#ifndef SKGEN_QUICK_CHECKS_H
#define SKGEN_QUICK_CHECKS_H

#include "executor/execdesc.h"

#include "stored/note_key.h"

extern void quick_checks_install(const QueryDesc *query);
extern void quick_checks_take_over(NoteSite *site, const Node *call, Oid table);

#endif /* SKGEN_QUICK_CHECKS_H */
