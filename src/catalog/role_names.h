/*
 * role_names.h
 *		The owner and grantees columns of skgen_catalog.keyspaces.
 */
#ifndef SKGEN_ROLE_NAMES_H
#define SKGEN_ROLE_NAMES_H

#include "nodes/pg_list.h"

/* A value for either column that stands for what the declaration says. */
extern Datum role_names_of(const char *keyspace);

/* Is it rather a value that names its roles, as one from outside does? */
extern bool role_names_are_given(Datum value);

extern char *role_names_owner(Datum value);
extern List *role_names_grantees(Datum value);

#endif /* SKGEN_ROLE_NAMES_H */
