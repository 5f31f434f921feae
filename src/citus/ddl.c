/*
 * ddl.c
 *		The event trigger for the DDL that matters under Citus.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "citus/after_alter.h"
#include "citus/carrier.h"
#include "citus/helpers.h"
#include "citus/receive.h"
#include "draw/node.h"
#include "planner/drawing_functions.h"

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

/* Citus has each copy of a shard rewrite its rows by itself. */
static void
check_filled_column(const KeyColumn *column)
{
	if (helper_test(GetUserId(), "has_replicated_rows(%u::oid::regclass)",
					column->table))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot fill a column of replicated table \"%s\" with keys",
				   get_rel_name(column->table)),
			errdetail("Each copy of a row would get a key of its own."),
			errhint(
				"Call undistribute_table(), alter the table, and distribute it again."));
}

static bool
added_column_draws(Oid table, const char *name)
{
	HeapTuple row = SearchSysCacheCopyAttName(table, name);
	Relation rel;
	Node *expression;

	/* IF NOT EXISTS may have found an old one. */
	if (!HeapTupleIsValid(row) ||
		!TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data)))
		return false;

	rel = relation_open(table, AccessShareLock);
	expression = build_column_default(rel, get_attnum(table, name));
	relation_close(rel, AccessShareLock);
	return expression_draws(expression);
}

static bool
action_draws(Oid table, const AlterTableCmd *action)
{
	if (action->subtype == AT_AddColumn)
		return added_column_draws(table, castNode(ColumnDef, action->def)->colname);
	return action->subtype == AT_AlterColumnType &&
		   raw_expression_draws(castNode(ColumnDef, action->def)->raw_default);
}

static void
on_alter_table(const AlterTableStmt *statement)
{
	KeyColumn column = {0};
	ListCell *cell;

	if (this_node().role != NODE_COORDINATOR)
		return;
	column.table = RangeVarGetRelid(statement->relation, NoLock, true);
	foreach (cell, statement->cmds)
		if (OidIsValid(column.table) && action_draws(column.table, lfirst(cell)))
			after_alter_defer(&column, check_filled_column);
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
