/*
 * arriving_rights.c
 *		Turns the role names in an arriving row into a real owner and grants.
 *
 * A name that no role has is passed over, so that a restore or a subscription goes
 * on where roles are missing.  It is not kept for a later role of that name.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_authid.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "utils/acl.h"

#include "api/arriving_rights.h"
#include "catalog/declaration.h"
#include "catalog/grants.h"
#include "catalog/role_names.h"

static Oid
resolve(const Keyspace *keyspace, const char *name, bool is_owner)
{
	Oid role = strlen(name) < NAMEDATALEN ? get_role_oid(name, true) : InvalidOid;

	/* An extension's script shows nothing below a warning. */
	if (!OidIsValid(role))
		ereport(creating_extension ? WARNING : NOTICE,
				errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("role \"%s\" of keyspace \"%s\" does not exist", name,
					   keyspace->name),
				is_owner ? errhint("It was the owner. Set another with skgen_alter().")
						 : errhint("It could draw. Let another with skgen_grant()."));
	return role;
}

/* InvalidOid if the row names none that exists. */
static Oid
owner_in(const Keyspace *keyspace, HeapTuple row, TupleDesc columns)
{
	bool isnull;
	Datum owner = heap_getattr(row, KEYSPACE_OWNER_COLUMN, columns, &isnull);

	return resolve(keyspace, role_names_owner(owner), true);
}

static List *
grantees_in(const Keyspace *keyspace, HeapTuple row, TupleDesc columns)
{
	bool isnull;
	Datum names = heap_getattr(row, KEYSPACE_GRANTEES_COLUMN, columns, &isnull);
	List *grantees = NIL;
	ListCell *cell;

	foreach (cell, role_names_grantees(names))
	{
		bool everyone = strcmp(lfirst(cell), PUBLIC_GRANTEE) == 0;
		Oid role = everyone ? ACL_ID_PUBLIC : resolve(keyspace, lfirst(cell), false);

		if (everyone || OidIsValid(role))
			grantees = lappend_oid(grantees, role);
	}
	return grantees;
}

/* For a keyspace whose declaration is set, and locked. */
void
arriving_rights_apply(const Keyspace *keyspace, HeapTuple row, TupleDesc columns)
{
	Oid owner = owner_in(keyspace, row, columns);
	List *grantees = grantees_in(keyspace, row, columns);

	if (OidIsValid(owner) && owner != declaration_owner(keyspace->declaration))
		grants_set_owner(keyspace->declaration, owner);
	grants_replace(keyspace->declaration, grantees);
}

static void
declare(Keyspace *keyspace, const List *grantees)
{
	keyspace->declaration = declaration_create(keyspace);
	if (!OidIsValid(keyspace->declaration))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("keyspace \"%s\" was created while another of its name arrived",
					   keyspace->name),
				errhint("Load it again."));
	grants_replace(keyspace->declaration, grantees);
}

/* Create the declaration of a keyspace that came without one. */
void
arriving_rights_declare(Keyspace *keyspace, HeapTuple row, TupleDesc columns)
{
	bool in_update_script = creating_extension;
	List *grantees;

	/* The update script runs as a superuser, whoever started it. */
	keyspace->owner = owner_in(keyspace, row, columns);
	if (!OidIsValid(keyspace->owner))
		keyspace->owner = in_update_script ? ROLE_PG_DATABASE_OWNER : GetUserId();
	grantees = grantees_in(keyspace, row, columns);

	/* As a member of the extension, it would be left out of dumps. */
	creating_extension = false;
	PG_TRY();
	{
		declare(keyspace, grantees);
	}
	PG_FINALLY();
	{
		creating_extension = in_update_script;
	}
	PG_END_TRY();
}
