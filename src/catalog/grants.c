/*
 * grants.c
 *		Reads and changes the owner and the ACL of a declaration.
 *
 * The right to draw is the INSERT privilege, which pg_write_all_data includes.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "commands/event_trigger.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/declaration.h"
#include "catalog/grants.h"
#include "catalog/locks.h"

/* Those other than the owner who have been granted any of these privileges. */
static List *
holders(Oid declaration, AclMode privileges)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(declaration));
	List *grantees = NIL;
	Datum acl;
	bool isnull;

	if (!HeapTupleIsValid(row))
		return NIL;

	acl = SysCacheGetAttr(RELOID, row, Anum_pg_class_relacl, &isnull);
	if (!isnull)
	{
		Acl *items = DatumGetAclP(acl);

		for (int i = 0; i < ACL_NUM(items); i++)
		{
			const AclItem *item = &ACL_DAT(items)[i];

			if ((ACLITEM_GET_PRIVS(*item) & privileges) != 0 &&
				item->ai_grantee != ((Form_pg_class) GETSTRUCT(row))->relowner)
				grantees = list_append_unique_oid(grantees, item->ai_grantee);
		}
	}
	ReleaseSysCache(row);
	return grantees;
}

List *
grants_to_draw(Oid declaration)
{
	return holders(declaration, ACL_INSERT);
}

/* GRANT INSERT, or REVOKE ALL with what the grantee has passed on. */
static GrantStmt *
make_statement(Oid declaration, Oid grantee, bool granted)
{
	GrantStmt *statement = makeNode(GrantStmt);
	AccessPriv *insert = makeNode(AccessPriv);
	RoleSpec *role = makeNode(RoleSpec);

	insert->priv_name = "insert";
	role->roletype = grantee == ACL_ID_PUBLIC ? ROLESPEC_PUBLIC : ROLESPEC_CSTRING;
	if (grantee != ACL_ID_PUBLIC)
		role->rolename = GetUserNameFromId(grantee, false);

	statement->is_grant = granted;
	statement->targtype = ACL_TARGET_OBJECT;
	statement->objtype = OBJECT_TABLE;
	statement->objects =
		list_make1(makeRangeVar(DECLARATION_SCHEMA, get_rel_name(declaration), -1));
	statement->privileges = granted ? list_make1(insert) : NIL;
	statement->grantees = list_make1(role);
	statement->behavior = DROP_CASCADE;
	return statement;
}

/* Acts as the owner, since the database's owner may change any keyspace's grants. */
void
grants_set(Oid declaration, Oid grantee, bool granted)
{
	Oid owner = declaration_owner(declaration);
	Oid caller;
	int context;

	if (grantee == owner)
		return;

	/* An error resets the user. */
	GetUserIdAndSecContext(&caller, &context);
	SetUserIdAndSecContext(owner, context | SECURITY_LOCAL_USERID_CHANGE);
	EventTriggerInhibitCommandCollection();
	ExecuteGrantStmt(make_statement(declaration, grantee, granted));
	EventTriggerUndoInhibitCommandCollection();
	SetUserIdAndSecContext(caller, context);
	CommandCounterIncrement();
}

static void
set_each(Oid declaration, const List *grantees, bool granted)
{
	ListCell *cell;

	foreach (cell, grantees)
		grants_set(declaration, lfirst_oid(cell), granted);
}

/* Let just these draw. */
void
grants_replace(Oid declaration, const List *grantees)
{
	set_each(declaration, list_difference_oid(grants_to_draw(declaration), grantees),
			 false);
	set_each(declaration, list_difference_oid(grantees, grants_to_draw(declaration)),
			 true);
}

/* Leave no privilege of any kind to others. */
void
grants_clear(Oid declaration)
{
	set_each(declaration, holders(declaration, ACL_ALL_RIGHTS_RELATION), false);
}

void
grants_set_owner(Oid declaration, Oid owner)
{
	/* Said to be recursing, this checks no permission. */
	ATExecChangeOwner(declaration, owner, true, SettingsLock);
	CommandCounterIncrement();
}
