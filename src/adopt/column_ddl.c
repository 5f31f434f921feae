/*
 * column_ddl.c
 *		Follows the DDL that concerns columns with keys.
 *
 * An event trigger is not told of each default and constraint that a command
 * makes or drops, in partitions or by LIKE.  The object access hook is, but in
 * mid-command.  So the hook takes notes, the trigger at the command's end acts on
 * them, and the one at its start has this library loaded in time.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "tcop/pquery.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "adopt/column_ddl.h"
#include "adopt/own_keyspace.h"
#include "catalog/declaration.h"
#include "catalog/system_rows.h"
#include "catalog/tables.h"
#include "draw/local_partitions.h"
#include "stored/sync.h"

typedef enum ChangeKind
{
	NEW_CONSTRAINT,
	NEW_DEFAULT,
	ALTERED_TYPE,
	NEW_OWNER,
	NAME_DROPPED,
} ChangeKind;

typedef struct Change
{
	ChangeKind kind;
	Oid object;
	AttrNumber column;
	Oid owner; /* of the table, before the change */
	char keyspace[NAMEDATALEN];
	SubTransactionId subtransaction;
} Change;

static List *changes;
static Oid
	restored_table; /* the last that a restore created, until it gets its owner */
static object_access_hook_type next_access_hook;

PG_FUNCTION_INFO_V1(skgen_before_ddl);
PG_FUNCTION_INFO_V1(skgen_after_ddl);

static Change *
note_change(ChangeKind kind, Oid object)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Change *change = palloc(sizeof(Change));

	*change = (Change){kind, object, .subtransaction = GetCurrentSubTransactionId()};
	changes = lappend(changes, change);
	MemoryContextSwitchTo(caller);
	return change;
}

static void
note_name_dropped(const char *keyspace, Oid table)
{
	Change *change = note_change(NAME_DROPPED, table);

	change->owner = table_owner_if_exists(table);
	strlcpy(change->keyspace, keyspace, NAMEDATALEN);
}

static void
note_drop(Oid catalog, Oid object)
{
	KeyCheck check;
	ListCell *cell;

	if (catalog == ConstraintRelationId && key_check_read(object, &check))
		note_name_dropped(check.keyspace, check.table);
	else if (catalog == AttrDefaultRelationId)
	{
		List *names = keyspaces_named_by_default(object);

		foreach (cell, names)
			note_name_dropped(strVal(lfirst(cell)),
							  GetAttrDefaultColumnAddress(object).objectId);
	}
}

static pg_attribute_hot void
on_object_access(ObjectAccessType access, Oid catalog, Oid object, int part, void *arg)
{
	if (next_access_hook != NULL)
		next_access_hook(access, catalog, object, part, arg);

	/* For a new default, the object is its table. */
	if (access == OAT_POST_CREATE && catalog == AttrDefaultRelationId)
		note_change(NEW_DEFAULT, object)->column = (AttrNumber) part;
	else if (access == OAT_POST_CREATE && catalog == ConstraintRelationId)
		note_change(NEW_CONSTRAINT, object);
	else if (access == OAT_POST_ALTER && catalog == TypeRelationId)
		note_change(ALTERED_TYPE, object);
	else if (access == OAT_DROP)
		note_drop(catalog, object);
}

static bool
is_own_table(Oid table)
{
	char kind = get_rel_relkind(table);

	return (kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE ||
			kind == RELKIND_FOREIGN_TABLE) &&
		   has_privs_of_role(GetUserId(), table_owner_if_exists(table));
}

/*
 * A table can become a child only if it has its parent's CHECK constraints.  Who
 * wrote it knows nothing of ours, so we add them, and that passes its keys.
 */
static void
copy_key_checks(const RangeVar *parent_name, const RangeVar *child_name)
{
	Oid parent = RangeVarGetRelid(parent_name, NoLock, true);
	Oid child = RangeVarGetRelid(child_name, NoLock, true);
	List *columns;
	ListCell *cell;

	if (!is_own_table(parent) || !is_own_table(child) || local_partitions_on_worker())
		return;

	columns = key_columns_of_table(parent);
	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);
		const char *name = get_constraint_name(column->constraint);

		if (name == NULL ||
			OidIsValid(get_relation_constraint_oid(child, name, true)) ||
			get_attnum(child, get_attname(parent, column->number, false)) <= 0)
			continue;

		SPI_connect();
		SPI_execute(psprintf("ALTER TABLE %s ADD CONSTRAINT %s %s NOT VALID",
							 quote_qualified_identifier(
								 get_namespace_name(get_rel_namespace(child)),
								 get_rel_name(child)),
							 quote_identifier(name),
							 TextDatumGetCString(DirectFunctionCall1(
								 pg_get_constraintdef, column->constraint))),
					false, 0);
		SPI_finish();
	}
}

static void
before_alter_table(const AlterTableStmt *statement)
{
	ListCell *cell;

	foreach (cell, statement->cmds)
	{
		const AlterTableCmd *action = lfirst(cell);

		if (action->subtype == AT_AttachPartition)
			copy_key_checks(statement->relation,
							castNode(PartitionCmd, action->def)->name);
		else if (action->subtype == AT_AddInherit)
			copy_key_checks(castNode(RangeVar, action->def), statement->relation);
	}

	/* After those, whose own commands would use up the note. */
	foreach (cell, statement->cmds)
	{
		if (lfirst_node(AlterTableCmd, cell)->subtype == AT_ChangeOwner)
		{
			Oid table = RangeVarGetRelid(statement->relation, NoLock, true);

			note_change(NEW_OWNER, table)->owner = table_owner_if_exists(table);
			break;
		}
	}
}

static Node *
firing_command(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function must be fired as an event trigger"));
	return ((EventTriggerData *) fcinfo->context)->parsetree;
}

Datum
skgen_before_ddl(PG_FUNCTION_ARGS)
{
	Node *command = firing_command(fcinfo);

	if (IsA(command, AlterTableStmt))
		before_alter_table((AlterTableStmt *) command);
	else if (IsA(command, CreateForeignTableStmt))
	{
		const RangeVar *name = ((CreateStmt *) command)->relation;

		if (name->schemaname != NULL &&
			strcmp(name->schemaname, DECLARATION_SCHEMA) == 0)
			own_keyspace_make_way(name->relname);
	}
	PG_RETURN_VOID();
}

/*
 * Append the table's columns that a change has given a keyspace.  A column with a
 * key check gains no key by a new default.
 */
static List *
append_changed(List *changed, Oid table, const Change *change)
{
	List *columns = key_columns_of_table(table);
	ListCell *cell;

	foreach (cell, columns)
	{
		KeyColumn *column = lfirst(cell);
		bool by_default = column->draws && column->check == KEY_CHECK_NONE;

		if (change->kind == NEW_CONSTRAINT ? column->constraint == change->object
			: change->kind == NEW_DEFAULT
				? by_default && column->number == change->column
				: by_default && !OidIsValid(column->named_by_default) &&
					  get_atttype(table, column->number) == change->object)
			changed = lappend(changed, column);
	}
	return changed;
}

static List *
columns_given_keyspaces(const List *noted, const Node *command)
{
	List *columns = NIL;
	ListCell *cell;
	ListCell *table;

	foreach (cell, noted)
	{
		const Change *change = lfirst(cell);
		KeyCheck check;

		if (change->kind == NEW_DEFAULT && !IsA(command, CreateStmt))
			columns = append_changed(columns, change->object, change);
		else if (change->kind == NEW_CONSTRAINT &&
				 key_check_read(change->object, &check))
		{
			key_check_mark_valid(change->object);
			columns = append_changed(columns, check.table, change);
		}
		else if (change->kind == ALTERED_TYPE && IsA(command, AlterDomainStmt) &&
				 ((const AlterDomainStmt *) command)->subtype == 'T')
		{
			List *tables = tables_using_domain(change->object);

			/* PostgreSQL does not tell key_columns.c of a domain's new default. */
			foreach (table, tables)
				CacheInvalidateRelcacheByRelid(lfirst_oid(table));
			CommandCounterIncrement();
			foreach (table, tables)
				columns = append_changed(columns, lfirst_oid(table), change);
		}
	}
	CommandCounterIncrement();
	return columns;
}

/* An extension's script runs as a superuser, who has not chosen the keyspace. */
static bool
may_move(const KeyColumn *column, const Keyspace *keyspace)
{
	return key_column_owner_may_draw(column, keyspace) ||
		   (!creating_extension && rights_held(keyspace, GetUserId(), RIGHT_DRAW));
}

/* These columns have come to name one keyspace. */
static void
welcome_columns(const char *name, List *columns, bool are_empty)
{
	const Keyspace *keyspace = keyspace_find(name);
	bool is_synced = false;
	ListCell *cell;

	/* Keep it from going with its last other column. */
	if (keyspace != NULL && keyspace->kind == KIND_ADOPTED && !is_restoring())
		keyspace = keyspace_open_if_exists(name, SKGEN_ITSELF, RIGHT_DRAW, DrawLock);

	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);

		if (keyspace == NULL && column->check == KEY_CHECK_ADOPTED)
		{
			own_keyspace_create(column);
			keyspace = keyspace_get(name);
			is_synced = true;
		}
		else if (keyspace == NULL || keyspace->kind == KIND_SERIES ||
				 !may_move(column, keyspace))
			columns = foreach_delete_current(columns, cell);
		else if (column->check == KEY_CHECK_ADOPTED)
			is_synced |= own_keyspace_widen(column);
	}
	if (!is_synced && !are_empty)
		sync_columns(name, columns);
}

static int
by_keyspace(const ListCell *a, const ListCell *b)
{
	const KeyColumn *first = lfirst(a);
	const KeyColumn *second = lfirst(b);
	int order = strcmp(first->keyspace, second->keyspace);

	/* A parent is nearly always older than its children. */
	return order != 0 ? order
					  : (first->table > second->table) - (first->table < second->table);
}

static void
welcome_all(List *columns, bool are_empty)
{
	list_sort(columns, by_keyspace);
	for (int i = 0; i < list_length(columns);)
	{
		const char *name = ((KeyColumn *) list_nth(columns, i))->keyspace;
		List *group = NIL;

		while (i < list_length(columns) &&
			   strcmp(((KeyColumn *) list_nth(columns, i))->keyspace, name) == 0)
			group = lappend(group, list_nth(columns, i++));
		welcome_columns(name, group, are_empty);
	}
}

static void
follow_owner(const Change *change)
{
	bool is_restored = is_restoring() && change->object == restored_table;
	List *columns;
	ListCell *cell;

	if (is_restored)
		restored_table = InvalidOid;
	if (table_owner_if_exists(change->object) == change->owner)
		return;
	columns = key_columns_of_table(change->object);
	foreach (cell, columns)
		if (key_column_holds_keys(lfirst(cell)))
			own_keyspace_follow_owner(lfirst(cell), change->owner, is_restored);
}

/*
 * A dump of release 1.0.0 has only an attachment's trigger.  skgen_attach() adds
 * the check itself, once nothing else can fail.
 */
static void
complete_attachment(const CreateTrigStmt *trigger)
{
	Oid argument = REGCLASSOID;
	Oid table;

	if (strcmp(strVal(llast(trigger->funcname)), "fill_key") != 0 ||
		!(is_restoring() ||
		  (ActivePortal != NULL && ActivePortal->commandTag == CMDTAG_CREATE_TRIGGER)))
		return;

	table = RangeVarGetRelid(trigger->relation, NoLock, true);
	if (is_own_table(table) && !local_partitions_on_worker())
		OidFunctionCall1(catalog_function("add_missing_key_checks", 1, &argument),
						 ObjectIdGetDatum(table));
}

Datum
skgen_after_ddl(PG_FUNCTION_ARGS)
{
	Node *command = firing_command(fcinfo);
	List *noted = changes;
	List *columns;
	ListCell *cell;

	/* What follows can run commands of its own. */
	changes = NIL;
	columns = columns_given_keyspaces(noted, command);

	/* Citus drops and creates a worker's tables at will, and sends it the keyspaces. */
	if (noted != NIL && !local_partitions_on_worker())
	{
		welcome_all(columns, IsA(command, CreateStmt));
		foreach (cell, noted)
		{
			const Change *change = lfirst(cell);

			if (change->kind == NEW_OWNER)
				follow_owner(change);
			else if (change->kind == NAME_DROPPED)
				own_keyspace_drop_if_unused(change->keyspace, change->owner);
		}
	}
	list_free_deep(noted);

	if ((IsA(command, CreateStmt) || IsA(command, CreateForeignTableStmt)) &&
		is_restoring())
		restored_table =
			RangeVarGetRelid(((CreateStmt *) command)->relation, NoLock, true);
	else if (IsA(command, CreateTrigStmt))
		complete_attachment((CreateTrigStmt *) command);
	PG_RETURN_VOID();
}

static pg_attribute_hot void
on_transaction_event(XactEvent event, void *arg)
{
	changes = NIL;
}

static void
on_subtransaction_event(SubXactEvent event, SubTransactionId subtransaction,
						SubTransactionId parent, void *arg)
{
	while (event == SUBXACT_EVENT_ABORT_SUB && changes != NIL &&
		   ((Change *) llast(changes))->subtransaction >= subtransaction)
		changes = list_delete_last(changes);
}

void
column_ddl_init(void)
{
	next_access_hook = object_access_hook;
	object_access_hook = on_object_access;
	RegisterXactCallback(on_transaction_event, NULL);
	RegisterSubXactCallback(on_subtransaction_event, NULL);
}
