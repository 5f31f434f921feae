/*
 * rights.c
 *		Who may do what with a keyspace.
 *
 * Keyspaces store roles by name, which survives a restore where the role is
 * missing.  A name that no role has gives nobody anything.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "catalog/rights.h"

static void
on_role_invalidation(Datum arg, int cache, uint32 hash)
{
	keyspace_generation++;
}

void
rights_init(void)
{
	CacheRegisterSyscacheCallback(AUTHOID, on_role_invalidation, (Datum) 0);
	CacheRegisterSyscacheCallback(AUTHMEMROLEMEM, on_role_invalidation, (Datum) 0);
	CacheRegisterSyscacheCallback(DATABASEOID, on_role_invalidation, (Datum) 0);
}

static bool
acts_as(Oid role, const char *name)
{
	Oid named = get_role_oid(name, true);

	return OidIsValid(named) && has_privs_of_role(role, named);
}

bool
rights_held(const Keyspace *keyspace, Oid role, Right right)
{
	ListCell *cell;

	/* Superusers have the privileges of every role. */
	if (acts_as(role, keyspace->owner) ||
		has_privs_of_role(role, ROLE_PG_DATABASE_OWNER))
		return true;
	if (right == RIGHT_OWN)
		return false;

	foreach (cell, keyspace->grantees)
		if (strcmp(lfirst(cell), PUBLIC_GRANTEE) == 0 || acts_as(role, lfirst(cell)))
			return true;
	return right == RIGHT_SEE && has_privs_of_role(role, ROLE_PG_MONITOR);
}

void
rights_require(const Keyspace *keyspace, Oid role, Right right)
{
	if (rights_held(keyspace, role, right))
		return;

	if (right == RIGHT_OWN)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of keyspace \"%s\"", keyspace->name),
				errhint("Ask its owner or the owner of the database."));
	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied for keyspace \"%s\"", keyspace->name),
			errhint("Its owner can let role \"%s\" draw from it with skgen_grant().",
					GetUserNameFromId(role, false)));
}

/* Those that the current user may see: of that name, or of any if it is NULL. */
List *
rights_visible_keyspaces(const char *name)
{
	List *visible = NIL;
	ListCell *cell;

	foreach (cell, keyspace_read(name))
		if (rights_held(lfirst(cell), GetUserId(), RIGHT_SEE))
			visible = lappend(visible, lfirst(cell));
	return visible;
}

/* Heap-level writes bypass the executor's own checks. */
void
rights_require_writable(const char *action, const char *name)
{
	if (XactReadOnly)
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot %s keyspace \"%s\" in a read-only transaction", action,
					   name),
				errhint("Use a read-write transaction on the primary server."));
	if (IsParallelWorker())
		ereport(ERROR, errcode(ERRCODE_INVALID_TRANSACTION_STATE),
				errmsg("cannot %s keyspace \"%s\" in a parallel worker", action, name),
				errhint("The calling function must not be marked PARALLEL SAFE."));
}
