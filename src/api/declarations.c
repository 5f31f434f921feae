/*
 * declarations.c
 *		Follows the DDL that a restore, or a user, runs on declarations.
 *
 * The event triggers of sql/95_guards.sql pick out the commands and call
 * these.  Only an event trigger can have a pg_ddl_command to pass, and the other
 * functions do no harm whoever calls them.
 */
#include "postgres.h"

#include "catalog/dependency.h"
#include "catalog/pg_extension.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "tcop/deparse_utility.h"

#include "api/dependents.h"
#include "catalog/declaration.h"
#include "catalog/grants.h"
#include "catalog/handle.h"
#include "catalog/listeners.h"
#include "draw/lifecycle.h"

PG_FUNCTION_INFO_V1(skgen_follow_command);
PG_FUNCTION_INFO_V1(skgen_follow_grant);
PG_FUNCTION_INFO_V1(skgen_follow_drop);
PG_FUNCTION_INFO_V1(skgen_tie_to_extension);

static bool
creates_bare_table(Node *statement)
{
	return IsA(statement, CreateForeignTableStmt) &&
		   ((CreateStmt *) statement)->tableElts == NIL &&
		   ((CreateStmt *) statement)->inhRelations == NIL;
}

static bool
changes_only_owner(Node *statement)
{
	ListCell *cell;

	if (!IsA(statement, AlterTableStmt))
		return false;
	foreach (cell, ((AlterTableStmt *) statement)->cmds)
		if (lfirst_node(AlterTableCmd, cell)->subtype != AT_ChangeOwner)
			return false;
	return true;
}

static void
follow_creation(Oid declaration)
{
	const char *name = get_rel_name(declaration);
	const Keyspace *keyspace;

	rights_require_create();
	NOTIFY_LISTENERS(changing, name, "create");

	/* What default privileges give on tables is no right to a keyspace. */
	grants_clear(declaration);

	keyspace = keyspace_get(name);
	if (keyspace->has_row)
		declaration_write(keyspace);
	keyspace_distrust_counters(keyspace);

	NOTIFY_LISTENERS(changed, NULL, keyspace);
	if (keyspace->kind != KIND_SERIES && !is_restoring())
		NOTIFY_LISTENERS(ranges_added, keyspace);
}

static void
follow_rights(Oid declaration)
{
	const char *name = get_rel_name(declaration);

	NOTIFY_LISTENERS(changing, name, "alter");
	keyspace_note_rights(keyspace_open(name, SKGEN_ITSELF, RIGHT_OWN, SettingsLock));
}

/* Takes a relation and the command on it.  False if that is not for a declaration. */
Datum
skgen_follow_command(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);
	Node *statement = ((CollectedCommand *) PG_GETARG_POINTER(1))->parsetree;

	if (!declaration_is(relid))
		PG_RETURN_BOOL(false);

	if (creates_bare_table(statement))
		follow_creation(relid);
	else if (changes_only_owner(statement))
		follow_rights(relid);
	else
		PG_RETURN_BOOL(IsA(statement, CommentStmt) || IsA(statement, SecLabelStmt));
	PG_RETURN_BOOL(true);
}

/* Takes a GRANT or REVOKE on tables, of which SQL cannot see the names. */
Datum
skgen_follow_grant(PG_FUNCTION_ARGS)
{
	CollectedCommand *command = (CollectedCommand *) PG_GETARG_POINTER(0);
	ListCell *cell;

	if (command->type == SCT_Grant && command->d.grant.istmt->objtype == OBJECT_TABLE)
		foreach (cell, command->d.grant.istmt->objects)
			if (declaration_is(lfirst_oid(cell)))
				follow_rights(lfirst_oid(cell));
	PG_RETURN_VOID();
}

/* Takes the name of a declaration that has been dropped, and whether it may be in use.
 */
Datum
skgen_follow_drop(PG_FUNCTION_ARGS)
{
	const char *name = keyspace_name_arg(fcinfo);
	Keyspace stored;

	if (OidIsValid(declaration_find(name)))
		PG_RETURN_VOID();
	if (!PG_GETARG_BOOL(1))
		dependents_refuse_drop(name);

	if (keyspace_read_row(name, &stored))
	{
		rights_require_writable("drop", name);
		NOTIFY_LISTENERS(changing, name, "drop");
		keyspace_discard(&stored);
		keyspace_delete_row(&stored);
		NOTIFY_LISTENERS(changed, &stored, NULL);
	}
	PG_RETURN_VOID();
}

/*
 * Have DROP EXTENSION take the declarations along, with no need for CASCADE.  This
 * is done just before a drop, since pg_upgrade would not keep such dependencies.
 */
Datum
skgen_tie_to_extension(PG_FUNCTION_ARGS)
{
	ObjectAddress extension;
	ListCell *cell;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function must be fired as an event trigger"));

	ObjectAddressSet(extension, ExtensionRelationId, get_extension_oid("skgen", false));
	foreach (cell, declaration_list())
	{
		ObjectAddress declaration;

		ObjectAddressSet(declaration, RelationRelationId, lfirst_oid(cell));
		deleteDependencyRecordsForSpecific(RelationRelationId, declaration.objectId,
										   DEPENDENCY_AUTO, ExtensionRelationId,
										   extension.objectId);
		recordDependencyOn(&declaration, &extension, DEPENDENCY_AUTO);
	}
	PG_RETURN_VOID();
}
