/*
 * drops.c
 *		Event triggers that drop keyspaces with their declarations, and
 *		declarations with the extension.
 *
 * pg_restore --clean drops a declaration only to create it again.  The keyspace's
 * rows are the extension's data, which the restore may lack: --table=orders selects
 * a keyspace of that name too.  Starting over would repeat keys, so the rows wait
 * for the new declaration, unless the restore turns out to include the extension.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/pg_extension.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/memutils.h"

#include "api/dependents.h"
#include "catalog/declaration.h"
#include "catalog/handle.h"
#include "draw/lifecycle.h"

#define EXTENSION_NAME "skgen"

PG_FUNCTION_INFO_V1(skgen_follow_drops);
PG_FUNCTION_INFO_V1(skgen_follow_extension);

/* The names of the declarations that this session has dropped in a restore. */
static List *undeclared;

static const EventTriggerData *
event_of(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function must be fired as an event trigger"));
	return (EventTriggerData *) fcinfo->context;
}

static void
keep_rows(const char *name)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	undeclared = lappend(undeclared, pstrdup(name));
	MemoryContextSwitchTo(caller);
}

static void
drop_kept_rows(void)
{
	ListCell *cell;

	foreach (cell, undeclared)
		keyspace_drop_undeclared(lfirst(cell));
	list_free_deep(undeclared);
	undeclared = NIL;
}

/* On sql_drop. */
Datum
skgen_follow_drops(PG_FUNCTION_ARGS)
{
	bool will_return =
		event_of(fcinfo)->tag == CMDTAG_DROP_FOREIGN_TABLE && is_running_dump();
	SPITupleTable *dropped;

	SPI_connect();
	SPI_execute("SELECT object_name FROM pg_catalog.pg_event_trigger_dropped_objects()"
				" WHERE schema_name OPERATOR(pg_catalog.=) '" DECLARATION_SCHEMA "'"
				" AND object_type OPERATOR(pg_catalog.=) 'foreign table'",
				false, 0);
	dropped = SPI_tuptable;

	for (uint64 i = 0; i < dropped->numvals; i++)
	{
		const char *name = SPI_getvalue(dropped->vals[i], dropped->tupdesc, 1);

		if (will_return)
			keep_rows(name);
		else
		{
			dependents_refuse_drop(name);
			keyspace_drop_undeclared(name);
		}
	}
	SPI_finish();
	PG_RETURN_VOID();
}

static Oid
owner_of(Oid extension)
{
	Relation rel = table_open(ExtensionRelationId, AccessShareLock);
	HeapTuple row = get_catalog_object_by_oid(rel, Anum_pg_extension_oid, extension);
	Oid owner =
		row != NULL ? ((Form_pg_extension) GETSTRUCT(row))->extowner : InvalidOid;

	table_close(rel, AccessShareLock);
	return owner;
}

/* Takes a DROP EXTENSION or a DROP OWNED. */
static bool
will_drop(Node *statement, Oid extension)
{
	Oid owner = owner_of(extension);
	ListCell *cell;

	if (!has_privs_of_role(GetUserId(), owner))
		return false;
	if (IsA(statement, DropStmt))
		return list_member(((DropStmt *) statement)->objects,
						   makeString(EXTENSION_NAME));

	foreach (cell, castNode(DropOwnedStmt, statement)->roles)
		if (get_rolespec_oid(lfirst(cell), true) == owner)
			return true;
	return false;
}

/*
 * Have the extension take the declarations along, with no need for CASCADE.  This
 * is done just before it is dropped, since pg_upgrade would not keep such
 * dependencies.  They never outlast the statement, which drops them or fails.
 */
static void
tie_declarations_to(Oid extension_id)
{
	ObjectAddress extension;
	ListCell *cell;

	ObjectAddressSet(extension, ExtensionRelationId, extension_id);
	foreach (cell, declaration_list())
	{
		ObjectAddress declaration;

		ObjectAddressSet(declaration, RelationRelationId, lfirst_oid(cell));
		LockRelationOid(declaration.objectId, RangesLock);
		if (declaration_is(declaration.objectId))
			recordDependencyOn(&declaration, &extension, DEPENDENCY_AUTO);
	}
}

/* Before CREATE EXTENSION, DROP EXTENSION and DROP OWNED. */
Datum
skgen_follow_extension(PG_FUNCTION_ARGS)
{
	Node *statement = event_of(fcinfo)->parsetree;
	Oid extension = get_extension_oid(EXTENSION_NAME, false);

	if (!IsA(statement, CreateExtensionStmt))
	{
		if (will_drop(statement, extension))
			tie_declarations_to(extension);
	}
	/* The restore was not allowed to drop the extension, but has its data. */
	else if (strcmp(((CreateExtensionStmt *) statement)->extname, EXTENSION_NAME) == 0)
		drop_kept_rows();
	PG_RETURN_VOID();
}
