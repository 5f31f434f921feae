/*
 * grants.h
 *		The owner and the grantees of a declaration.
 */
#ifndef SKGEN_GRANTS_H
#define SKGEN_GRANTS_H

#include "nodes/pg_list.h"

#define PUBLIC_GRANTEE "public"

/* A grantee is a role's OID, or ACL_ID_PUBLIC. */
extern List *grants_to_draw(Oid declaration);

/* These check no right.  The caller holds SettingsLock. */
extern void grants_set(Oid declaration, Oid grantee, bool granted);
extern void grants_replace(Oid declaration, const List *grantees);
extern void grants_clear(Oid declaration);
extern void grants_set_owner(Oid declaration, Oid owner);

#endif /* SKGEN_GRANTS_H */
