/*
 * rights.c
 *		Who may do what with a keyspace.
 *
 * The declaration's owner and ACL decide.  The database's owner owns every
 * keyspace as well, since it can put other rows in their place.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/parallel.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_namespace.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "catalog/declaration.h"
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
has_privilege(Oid relid, Oid role, AclMode privileges)
{
	bool was_dropped = false;

	return pg_class_aclcheck_ext(relid, role, privileges, &was_dropped) == ACLCHECK_OK;
}

pg_attribute_hot bool
rights_held(const Keyspace *keyspace, Oid role, Right right)
{
	if (role == keyspace->owner || role == SKGEN_ITSELF)
		return true;
	if (right <= RIGHT_DRAW && has_privilege(keyspace->declaration, role, ACL_INSERT))
		return true;

	/* Superusers have the privileges of every role. */
	if (has_privs_of_role(role, keyspace->owner) ||
		has_privs_of_role(role, ROLE_PG_DATABASE_OWNER))
		return true;

	return right == RIGHT_SEE &&
		   (has_privs_of_role(role, ROLE_PG_MONITOR) ||
			has_privilege(keyspace->declaration, role, ACL_SELECT) ||
			has_privilege(catalog_relid(&keyspaces_table), role, ACL_SELECT));
}

pg_attribute_hot void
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
	List *candidates = name != NULL
						   ? list_make1(unconstify(Keyspace *, keyspace_find(name)))
						   : keyspace_list();
	ListCell *cell;

	foreach (cell, candidates)
		if (lfirst(cell) != NULL && rights_held(lfirst(cell), GetUserId(), RIGHT_SEE))
			visible = lappend(visible, lfirst(cell));
	return visible;
}

static bool
may_create_in_some_schema(Oid role)
{
	Oid declarations = catalog_schema(DECLARATION_SCHEMA);
	Relation rel = table_open(NamespaceRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(rel, InvalidOid, false, NULL, 0, NULL);
	bool may_create = false;
	HeapTuple row;

	while (!may_create && (row = systable_getnext(scan)) != NULL)
	{
		Oid schema = ((Form_pg_namespace) GETSTRUCT(row))->oid;

		may_create = schema != declarations && !isAnyTempNamespace(schema) &&
					 pg_namespace_aclcheck(schema, role, ACL_CREATE) == ACLCHECK_OK;
	}
	systable_endscan(scan);
	table_close(rel, AccessShareLock);
	return may_create;
}

/* Whoever could create a sequence somewhere in the database may create a keyspace. */
void
rights_require_create(void)
{
	if (pg_database_aclcheck(MyDatabaseId, GetUserId(), ACL_CREATE) != ACLCHECK_OK &&
		!may_create_in_some_schema(GetUserId()))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied to create a keyspace"),
			errhint("It takes the CREATE privilege on a schema, or on the database."));
}

/* Heap-level writes bypass the executor's own checks. */
pg_attribute_hot void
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
