/*
 * rights.h
 *		Who may do what with a keyspace.
 */
#ifndef SKGEN_RIGHTS_H
#define SKGEN_RIGHTS_H

#include "catalog/keyspace.h"

/* A role that has every right, for what skgen does of its own accord. */
#define SKGEN_ITSELF InvalidOid

/* Each includes those above it. */
typedef enum Right
{
	RIGHT_SEE,
	RIGHT_DRAW,
	RIGHT_OWN,
} Right;

extern bool rights_held(const Keyspace *keyspace, Oid role, Right right);
extern void rights_require(const Keyspace *keyspace, Oid role, Right right);
extern List *rights_visible_keyspaces(const char *name);
extern void rights_require_create(void);
extern void rights_require_writable(const char *action, const char *name);
extern void rights_init(void);

#endif /* SKGEN_RIGHTS_H */
