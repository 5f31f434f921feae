/*
 * first_use.h
 *		The row of a keyspace that so far has only its declaration.
 */
#ifndef SKGEN_FIRST_USE_H
#define SKGEN_FIRST_USE_H

#include "catalog/settings.h"

extern void keyspace_store_at_commit(const Keyspace *keyspace);
extern void first_use_init(void);

#endif /* SKGEN_FIRST_USE_H */
