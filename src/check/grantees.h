/*
 * grantees.h
 *		The roles whose inserts evaluate a table's defaults.
 */
#ifndef SKGEN_GRANTEES_H
#define SKGEN_GRANTEES_H

#include "nodes/pg_list.h"

/* Adds to a list of OIDs, in which ACL_ID_PUBLIC stands for everyone. */
extern List *grantees_add(List *roles, Oid table);

#endif /* SKGEN_GRANTEES_H */
