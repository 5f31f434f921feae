/*
 * dependents.h
 *		What uses a keyspace.
 */
#ifndef SKGEN_DEPENDENTS_H
#define SKGEN_DEPENDENTS_H

#include "catalog/keyspace.h"

extern void dependents_refuse_drop(const Keyspace *keyspace);

#endif /* SKGEN_DEPENDENTS_H */
