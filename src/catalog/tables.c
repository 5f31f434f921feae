/*
 * tables.c
 *		Heap-level access to the tables in skgen_catalog.
 *
 * The tables are ordinary ones, so that dumps and replication carry them, but
 * skgen uses them as the server uses its own catalogs: whatever the caller's
 * privileges and isolation level, it reads their latest state.
 *
 * Scans never run under an MVCC snapshot.  That would take predicate locks,
 * and a SERIALIZABLE transaction that only draws keys could then fail.  They
 * fetch every row that is not yet dead to all, and test visibility afterwards.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/relscan.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/index.h"
#include "catalog/namespace.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_namespace.h"
#include "commands/extension.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "parser/parse_func.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "catalog/followers.h"
#include "catalog/tables.h"
#include "compat.h"

static CatalogTable *known_tables;

static int
hint_at_update(void)
{
	return errhint(
		"After installing new files, run ALTER EXTENSION skgen UPDATE. Otherwise undo the change to skgen's objects.");
}

static NEVER_RETURNS void
report_missing(const char *kind, const char *name)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("%s \"%s\" of extension \"skgen\" does not exist", kind, name),
			hint_at_update());
}

/*
 * One of the extension's schemas.  A running query can outlive the extension, and
 * anyone may then reuse the name.
 */
Oid
catalog_schema(const char *name)
{
	HeapTuple row = SearchSysCache1(NAMESPACENAME, CStringGetDatum(name));
	FormData_pg_namespace schema;

	if (!HeapTupleIsValid(row))
		report_missing("schema", name);
	schema = *(Form_pg_namespace) GETSTRUCT(row);
	ReleaseSysCache(row);

	/* This spares a new connection from reading pg_depend and pg_extension. */
	if (schema.nspowner != BOOTSTRAP_SUPERUSERID &&
		getExtensionOfObject(NamespaceRelationId, schema.oid) !=
			get_extension_oid("skgen", false))
		report_missing("schema", name);
	return schema.oid;
}

pg_attribute_hot Oid
catalog_relid(CatalogTable *table)
{
	if (!OidIsValid(table->relid))
	{
		Oid relid = get_relname_relid(table->name, catalog_schema(CATALOG_SCHEMA));

		if (!OidIsValid(relid))
			report_missing("table", table->name);
		table->relid = relid;
		table->next = known_tables;
		known_tables = table;
	}
	return table->relid;
}

/* One of the internal functions, which must exist. */
Oid
catalog_function(char *name, int nargs, const Oid *types)
{
	return LookupFuncName(list_make2(makeString(CATALOG_SCHEMA), makeString(name)),
						  nargs, types, false);
}

/* Take in a relcache invalidation; true if it concerns one of the tables. */
bool
catalog_note_invalidation(Oid relid)
{
	bool concerned = !OidIsValid(relid);

	for (CatalogTable *table = known_tables; table != NULL; table = table->next)
		concerned |= table->relid == relid;
	for (; concerned && known_tables != NULL; known_tables = known_tables->next)
		known_tables->relid = InvalidOid;
	return concerned;
}

/* Rows that arrive unnoticed would leave counters and caches behind. */
static void
require_triggers(Relation rel)
{
	for (int i = 0; rel->trigdesc != NULL && i < rel->trigdesc->numtriggers; i++)
	{
		const Trigger *trigger = &rel->trigdesc->triggers[i];

		if (trigger->tgenabled != TRIGGER_FIRES_ALWAYS &&
			strncmp(trigger->tgname, "skgen_", strlen("skgen_")) == 0 &&
			strcmp(trigger->tgname, "skgen_was_updated_so_reconnect") != 0)
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("trigger \"%s\" on table \"%s.%s\" is not enabled always",
					   trigger->tgname, CATALOG_SCHEMA, RelationGetRelationName(rel)),
				errdetail(
					"Without it, keys could repeat after a restore or a cutover."),
				errhint(
					"As a superuser, run ALTER TABLE %s.%s ENABLE ALWAYS TRIGGER %s.",
					CATALOG_SCHEMA, RelationGetRelationName(rel),
					quote_identifier(trigger->tgname)));
	}
}

static bool
has_columns_of(Relation rel, const CatalogTable *table)
{
	TupleDesc columns = RelationGetDescr(rel);
	bool same = columns->natts == table->columns;

	for (int i = 0; same && i < table->columns; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		same = table->types[i] == OWN_TYPE
				   ? column->atttypid >= FirstNormalObjectId && column->attlen == -1
				   : column->atttypid == table->types[i];
	}
	return same;
}

Relation
catalog_open(CatalogTable *table, LOCKMODE mode)
{
	Relation rel = table_open(catalog_relid(table), mode);

	if (!has_columns_of(rel, table))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("table \"%s.%s\" lacks the columns that skgen's library expects",
					   CATALOG_SCHEMA, table->name),
				hint_at_update());
	require_triggers(rel);
	return rel;
}

static void
begin_writing(CatalogWriter *writer)
{
	EState *estate = CreateExecutorState();
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	Relation rel = catalog_open(writer->table, RowExclusiveLock);

	writer->estate = estate;
	writer->slot = MakeSingleTupleTableSlot(RelationGetDescr(rel), &TTSOpsHeapTuple);
	writer->target = makeNode(ResultRelInfo);
	writer->target->ri_RelationDesc = rel;
	ExecOpenIndices(writer->target, false);
	MemoryContextSwitchTo(caller);
}

/* Insert a row with its index entries, firing none of our triggers. */
void
catalog_write(CatalogWriter *writer, Datum *values, bool *nulls)
{
	MemoryContext caller;
	Relation rel;
	HeapTuple row;

	if (writer->estate == NULL)
		begin_writing(writer);
	rel = writer->target->ri_RelationDesc;
	caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(writer->estate));

	row = heap_form_tuple(RelationGetDescr(rel), values, nulls);
	heap_insert(rel, row, GetCurrentCommandId(true), writer->options, NULL);
	ExecStoreHeapTuple(row, writer->slot, false);
	insert_index_entries(writer->target, writer->slot, writer->estate, false, NULL,
						 NIL);
	followers_notify(rel, NULL, row);

	MemoryContextSwitchTo(caller);
	ResetPerTupleExprContext(writer->estate);
}

pg_attribute_hot void
catalog_write_end(CatalogWriter *writer)
{
	if (writer->estate == NULL)
		return;
	ExecDropSingleTupleTableSlot(writer->slot);
	ExecCloseIndices(writer->target);
	table_close(writer->target->ri_RelationDesc, NoLock);
	FreeExecutorState(writer->estate);
}

void
catalog_insert(CatalogTable *table, Datum *values, bool *nulls)
{
	CatalogWriter writer = {.table = table};

	catalog_write(&writer, values, nulls);
	catalog_write_end(&writer);
}

/* An id that no other server, nor a rolled-back transaction, has used. */
int64
catalog_random_id(void)
{
	int64 id;

	if (!pg_strong_random(&id, sizeof(id)))
		ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR),
				errmsg("could not generate a random id"));
	return id;
}

void
catalog_scan_begin(CatalogScan *scan, CatalogTable *table, LOCKMODE mode, int nkeys,
				   ScanKey keys)
{
	scan->mode = mode;
	scan->table = catalog_open(table, mode);
	scan->index = index_open(primary_key_index(scan->table), AccessShareLock);

	/*
	 * For a table with no syscache this is a new snapshot each time, and unlike
	 * GetLatestSnapshot() it works in parallel mode.  Holding it also keeps a
	 * row that is deleted during the scan from turning dead under it.
	 */
	scan->now = RegisterSnapshot(GetCatalogSnapshot(RelationGetRelid(scan->table)));
	InitNonVacuumableSnapshot(scan->undead, GlobalVisTestFor(scan->table));
	scan->rows = systable_beginscan_ordered(scan->table, scan->index, &scan->undead,
											nkeys, keys);
}

/* The next row, even if uncommitted or lately deleted. */
HeapTuple
catalog_scan_any(CatalogScan *scan, ScanDirection direction)
{
	return systable_getnext_ordered(scan->rows, direction);
}

/* Was the current row there when the scan began? */
bool
catalog_scan_is_visible(CatalogScan *scan)
{
	return table_tuple_satisfies_snapshot(scan->table, scan->rows->slot, scan->now);
}

HeapTuple
catalog_scan_visible(CatalogScan *scan, ScanDirection direction)
{
	HeapTuple row;

	do
		row = catalog_scan_any(scan, direction);
	while (row != NULL && !catalog_scan_is_visible(scan));
	return row;
}

/*
 * Delete a visible row, unless someone else is at it, who is then named in
 * scan->failure.  Never waits.
 */
TM_Result
catalog_scan_delete(CatalogScan *scan, HeapTuple row)
{
	TM_Result result = heap_delete(scan->table, &row->t_self, GetCurrentCommandId(true),
								   InvalidSnapshot, false, &scan->failure, false);

	if (result == TM_Ok)
		followers_notify(scan->table, &row->t_self, NULL);
	return result;
}

/*
 * Uniqueness is the caller's to ensure.  Checking it would visit every version of
 * the row that this transaction has written, and make n updates take n^2 steps.
 */
static void
index_new_version(Relation table, HeapTuple version)
{
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(RelationGetDescr(table), &TTSOpsHeapTuple);
	ListCell *cell;

	ExecStoreHeapTuple(version, slot, false);
	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), RowExclusiveLock);
		IndexInfo *info = BuildIndexInfo(index);
		Datum key[INDEX_MAX_KEYS];
		bool key_nulls[INDEX_MAX_KEYS];

		FormIndexDatum(info, slot, NULL, key, key_nulls);
		if (info->ii_ReadyForInserts)
			index_insert(index, key, key_nulls, &version->t_self, table,
						 UNIQUE_CHECK_NO, false, info);
		index_close(index, RowExclusiveLock);
	}
	ExecDropSingleTupleTableSlot(slot);
}

/* Replace a visible row, which the caller has locked against other writers. */
void
catalog_scan_update(CatalogScan *scan, HeapTuple row, Datum *values, bool *nulls)
{
	HeapTuple version = heap_form_tuple(RelationGetDescr(scan->table), values, nulls);

	update_heap_row(scan->table, &row->t_self, version);
	if (!HeapTupleIsHeapOnly(version))
		index_new_version(scan->table, version);
	followers_notify(scan->table, &row->t_self, version);
	heap_freetuple(version);
}

/*
 * Only a writer's lock on the table is kept, as with the server's own catalogs.
 * REINDEX locks a table against writers and then waits for its index, so a
 * transaction that had kept a lock on the index could not go on to write.
 */
void
catalog_scan_end(CatalogScan *scan)
{
	systable_endscan_ordered(scan->rows);
	UnregisterSnapshot(scan->now);
	index_close(scan->index, AccessShareLock);
	table_close(scan->table, scan->mode == AccessShareLock ? AccessShareLock : NoLock);
}

/* Is there a row with the same primary key?  That must be all bigint columns. */
bool
catalog_has_same_key(CatalogTable *table, HeapTuple row, TupleDesc columns,
					 int key_columns)
{
	ScanKeyData keys[INDEX_MAX_KEYS];
	CatalogScan scan;
	bool found;

	for (AttrNumber column = 1; column <= key_columns; column++)
		catalog_int8_key(&keys[column - 1], column, BTEqualStrategyNumber,
						 catalog_int8_column(row, columns, column));
	catalog_scan_begin(&scan, table, AccessShareLock, key_columns, keys);
	found = catalog_scan_visible(&scan, ForwardScanDirection) != NULL;
	catalog_scan_end(&scan);
	return found;
}

/* Delete the rows whose first column is that id. */
void
catalog_delete_rows(CatalogTable *table, int64 id)
{
	ScanKeyData key;
	CatalogScan scan;
	HeapTuple row;

	catalog_int8_key(&key, 1, BTEqualStrategyNumber, id);
	catalog_scan_begin(&scan, table, RowExclusiveLock, 1, &key);
	while ((row = catalog_scan_visible(&scan, ForwardScanDirection)) != NULL)
		catalog_scan_delete(&scan, row);
	catalog_scan_end(&scan);
}

/* A null, which only a BEFORE trigger can meet, reads as 0. */
int64
catalog_int8_column(HeapTuple row, TupleDesc columns, AttrNumber column)
{
	bool isnull;
	Datum value = heap_getattr(row, column, columns, &isnull);

	return isnull ? 0 : DatumGetInt64(value);
}

void
catalog_int8_key(ScanKey key, AttrNumber column, StrategyNumber strategy, int64 value)
{
	static const RegProcedure comparisons[] = {
		[BTLessEqualStrategyNumber] = F_INT8LE,
		[BTEqualStrategyNumber] = F_INT8EQ,
		[BTGreaterEqualStrategyNumber] = F_INT8GE,
	};

	ScanKeyInit(key, column, strategy, comparisons[strategy], Int64GetDatum(value));
}
