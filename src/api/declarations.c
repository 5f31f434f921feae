/*
 * declarations.c
 *		Follows the DDL that a restore, or a user, runs on declarations.
 *
 * The event triggers of sql/95_guards.sql pick out the commands and call
 * these.  Only an event trigger can have a pg_ddl_command to pass.
 */
#include "postgres.h"

#include "tcop/deparse_utility.h"

#include "catalog/declaration.h"
#include "catalog/grants.h"
#include "catalog/handle.h"
#include "catalog/listeners.h"
#include "draw/lifecycle.h"

PG_FUNCTION_INFO_V1(skgen_follow_command);
PG_FUNCTION_INFO_V1(skgen_follow_grant);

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
