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
#include "catalog/namespace.h"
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

#include "catalog/tables.h"
#include "compat.h"

static const char *const table_names[] = {
	[CATALOG_KEYSPACES] = "keyspaces",
	[CATALOG_ENDED_RUNS] = "ended_runs",
	[CATALOG_OFFSETS] = "offsets",
	[CATALOG_RESERVATIONS] = "reservations",
};

/* Each is InvalidOid until first needed. */
static Oid schema_oid;
static Oid table_oids[lengthof(table_names)];

static bool
belongs_to_skgen(Oid schema)
{
	Oid extension = getExtensionOfObject(NamespaceRelationId, schema);

	return OidIsValid(extension) && extension == get_extension_oid("skgen", true);
}

Oid
catalog_relid(CatalogTable table)
{
	if (!OidIsValid(table_oids[table]))
	{
		Oid schema = get_namespace_oid(CATALOG_SCHEMA, true);
		Oid relid = get_relname_relid(table_names[table], schema);

		/* A running query can outlive the extension, and anyone may reuse the name. */
		if (!OidIsValid(relid) || (schema != schema_oid && !belongs_to_skgen(schema)))
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("table \"%s.%s\" of extension \"skgen\" does not exist",
						   CATALOG_SCHEMA, table_names[table]),
					errhint("Create the extension again, or undo the renaming."));
		schema_oid = schema;
		table_oids[table] = relid;
	}
	return table_oids[table];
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

	for (size_t i = 0; i < lengthof(table_oids); i++)
		concerned |= table_oids[i] == relid;
	if (concerned)
		memset(table_oids, 0, sizeof(table_oids));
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
			strncmp(trigger->tgname, "skgen_", strlen("skgen_")) == 0)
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

Relation
catalog_open(CatalogTable table, LOCKMODE mode)
{
	Relation rel = table_open(catalog_relid(table), mode);

	require_triggers(rel);
	return rel;
}

/* Insert a row with its index entries, firing no trigger. */
void
catalog_insert(CatalogTable table, Datum *values, bool *nulls, int options)
{
	EState *estate = CreateExecutorState();
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	Relation rel = catalog_open(table, RowExclusiveLock);
	ResultRelInfo *target = makeNode(ResultRelInfo);
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(RelationGetDescr(rel), &TTSOpsHeapTuple);

	target->ri_RelationDesc = rel;
	ExecOpenIndices(target, false);
	ExecStoreHeapTuple(heap_form_tuple(RelationGetDescr(rel), values, nulls), slot,
					   true);

	/* A frozen row outlives a cancel, so its index entry must be there too. */
	HOLD_INTERRUPTS();
	table_tuple_insert(rel, slot, GetCurrentCommandId(true), options, NULL);
	insert_index_entries(target, slot, estate, false, NULL, NIL);
	RESUME_INTERRUPTS();

	ExecDropSingleTupleTableSlot(slot);
	ExecCloseIndices(target);
	table_close(rel, NoLock);
	MemoryContextSwitchTo(caller);
	FreeExecutorState(estate);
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
catalog_scan_begin(CatalogScan *scan, CatalogTable table, LOCKMODE mode, int nkeys,
				   ScanKey keys)
{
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

/* Delete a visible row, unless someone else is at it.  Never waits. */
void
catalog_scan_delete(CatalogScan *scan, HeapTuple row)
{
	TM_FailureData ignored;

	(void) heap_delete(scan->table, &row->t_self, GetCurrentCommandId(true),
					   InvalidSnapshot, false, &ignored, false);
}

void
catalog_scan_end(CatalogScan *scan)
{
	systable_endscan_ordered(scan->rows);
	UnregisterSnapshot(scan->now);
	index_close(scan->index, NoLock);
	table_close(scan->table, NoLock);
}

/* Is there a row with the same primary key?  That must be all bigint columns. */
bool
catalog_has_twin(CatalogTable table, HeapTuple row, TupleDesc columns, int key_columns)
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
catalog_delete_rows(CatalogTable table, int64 id)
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
