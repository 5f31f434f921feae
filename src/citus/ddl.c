/*
 * ddl.c
 *		The event trigger for the DDL that matters under Citus.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "citus/after_alter.h"
#include "citus/carrier.h"
#include "citus/helpers.h"
#include "citus/receive.h"
#include "draw/node.h"

PG_FUNCTION_INFO_V1(skgen_citus_trigger);

/* Citus and pg_dump always give a function's schema. */
static Oid
carrier_named(List *names)
{
	if (list_length(names) != 2 || strcmp(strVal(linitial(names)), CARRIER_SCHEMA) != 0)
		return InvalidOid;
	return carrier_find(strVal(lsecond(names)));
}

static void
on_new_function(const CreateFunctionStmt *statement)
{
	Oid carrier = carrier_named(statement->funcname);
	ObjectAddress function = {ProcedureRelationId, carrier};
	ObjectAddress extension = {ExtensionRelationId};

	if (!OidIsValid(carrier) || statement->parameters != NIL)
		return;

	/* So that DROP EXTENSION takes it along.  Citus would not send a member. */
	extension.objectId = get_extension_oid("skgen", false);
	recordDependencyOn(&function, &extension, DEPENDENCY_AUTO);

	if (node_is_worker(this_node()))
		receive_carrier(carrier, false);
}

static void
on_new_rights(ObjectType type, Node *object)
{
	Oid carrier;

	if ((type != OBJECT_FUNCTION && type != OBJECT_ROUTINE) ||
		!node_is_worker(this_node()))
		return;
	carrier = carrier_named(castNode(ObjectWithArgs, object)->objname);
	if (OidIsValid(carrier))
		receive_carrier(carrier, true);
}

/* Citus has each copy of a shard fill a new column by itself. */
static void
check_added_column(const KeyColumn *column)
{
	if (helper_test(GetUserId(), "has_replicated_rows(%u::oid::regclass)",
					column->table))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot fill a new column of replicated table \"%s\" with keys",
				   get_rel_name(column->table)),
			errdetail("Each copy of a row would get a key of its own."),
			errhint(
				"Call undistribute_table(), add the column, and distribute the table again."));
}

static void
on_added_column(Oid table, const char *name)
{
	HeapTuple row = SearchSysCacheCopyAttName(table, name);
	List *columns;
	ListCell *cell;

	/* IF NOT EXISTS may have found an old one. */
	if (!HeapTupleIsValid(row) ||
		!TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data)))
		return;

	columns = key_columns_of_table(table);
	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);

		if (column->draws && column->number == get_attnum(table, name))
			after_alter_defer(column, check_added_column);
	}
}

static void
on_alter_table(const AlterTableStmt *statement)
{
	ListCell *cell;

	if (this_node().role != NODE_COORDINATOR)
		return;
	foreach (cell, statement->cmds)
	{
		const AlterTableCmd *action = lfirst(cell);

		if (action->subtype == AT_AddColumn)
			on_added_column(RangeVarGetRelid(statement->relation, NoLock, true),
							castNode(ColumnDef, action->def)->colname);
	}
}

Datum
skgen_citus_trigger(PG_FUNCTION_ARGS)
{
	Node *statement;
	ListCell *cell;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function must be fired by an event trigger"));
	if (receive_in_progress)
		PG_RETURN_VOID();

	statement = ((EventTriggerData *) fcinfo->context)->parsetree;
	if (IsA(statement, CreateFunctionStmt))
		on_new_function((CreateFunctionStmt *) statement);
	else if (IsA(statement, AlterTableStmt))
		on_alter_table((AlterTableStmt *) statement);
	else if (IsA(statement, AlterOwnerStmt))
		on_new_rights(((AlterOwnerStmt *) statement)->objectType,
					  ((AlterOwnerStmt *) statement)->object);
	else if (IsA(statement, GrantStmt) &&
			 ((GrantStmt *) statement)->targtype == ACL_TARGET_OBJECT)
	{
		foreach (cell, ((GrantStmt *) statement)->objects)
			on_new_rights(((GrantStmt *) statement)->objtype, lfirst(cell));
	}
	else if (IsA(statement, CreateExtensionStmt) &&
			 strcmp(((CreateExtensionStmt *) statement)->extname, "citus") == 0)
		carrier_send_all_at_commit();
	PG_RETURN_VOID();
}
