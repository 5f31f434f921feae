/*
 * keyspace_row.c
 *		Reads and writes the rows of skgen_catalog.keyspaces.
 *
 * The database's owner may insert rows, so none is trusted.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/timestamp.h"

#include "catalog/keyspace_row.h"
#include "catalog/role_names.h"

enum
{
	COL_NAME,
	COL_ID,
	COL_OWNER = KEYSPACE_OWNER_COLUMN - 1,
	COL_GRANTEES = KEYSPACE_GRANTEES_COLUMN - 1,
	COL_PARTITIONS,
	COL_FIRST_PARTITION,
	COL_PARTITION_SIZE,
	COL_MINIMUM_VALUE,
	COL_MAXIMUM_VALUE,
	COL_INITIAL_VALUE,
	COL_CYCLE,
	COL_KEY_BITS,
	COL_BLOCK_SIZE,
	COL_RUN,
	COL_RUN_ID,
	COL_STARTING_VALUE,
	COL_STARTED_AT,
	COL_PREVIOUS_RUN_ID,
	COL_KIND,
	COL_DISTRIBUTED,
	COL_NEXT_PARTITION_SIZE,
};

static const Oid column_types[KEYSPACE_COLUMNS] = {
	[COL_NAME] = TEXTOID,
	[COL_ID] = INT8OID,
	[COL_OWNER] = OWN_TYPE,
	[COL_GRANTEES] = OWN_TYPE,
	[COL_PARTITIONS] = INT8OID,
	[COL_FIRST_PARTITION] = INT8OID,
	[COL_PARTITION_SIZE] = INT8OID,
	[COL_MINIMUM_VALUE] = INT8OID,
	[COL_MAXIMUM_VALUE] = INT8OID,
	[COL_INITIAL_VALUE] = INT8OID,
	[COL_CYCLE] = BOOLOID,
	[COL_KEY_BITS] = INT4OID,
	[COL_BLOCK_SIZE] = INT8OID,
	[COL_RUN] = INT8OID,
	[COL_RUN_ID] = INT8OID,
	[COL_STARTING_VALUE] = INT8OID,
	[COL_STARTED_AT] = TIMESTAMPTZOID,
	[COL_PREVIOUS_RUN_ID] = INT8OID,
	[COL_KIND] = TEXTOID,
	[COL_DISTRIBUTED] = BOOLOID,
	[COL_NEXT_PARTITION_SIZE] = INT8OID,
};

CatalogTable keyspaces_table = CATALOG_TABLE("keyspaces", column_types);

/* Refuse to go on between installing new files and ALTER EXTENSION UPDATE. */
void
catalog_require_current(void)
{
	table_close(catalog_open(&keyspaces_table, AccessShareLock), AccessShareLock);
}

Keyspace
keyspace_from_row(HeapTuple row, TupleDesc columns)
{
	Datum values[KEYSPACE_COLUMNS];
	bool nulls[KEYSPACE_COLUMNS];
	Keyspace keyspace;

	/*
	 * A BEFORE trigger sees the row ahead of its constraints.  One from 1.0.0 lacks
	 * the columns from "kind" on.
	 */
	Assert(columns->natts == KEYSPACE_COLUMNS);
	heap_deform_tuple(row, columns, values, nulls);
	for (int i = 0; i < KEYSPACE_COLUMNS; i++)
	{
		if (nulls[i] && i < COL_KIND && TupleDescAttr(columns, i)->attnotnull)
			ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
					errmsg("column \"%s\" of a keyspace must not be null",
						   NameStr(TupleDescAttr(columns, i)->attname)));
		if (nulls[i])
			values[i] = Int64GetDatum(0);
	}

	keyspace = keyspace_defaults(TextDatumGetCString(values[COL_NAME]));
	keyspace.id = DatumGetInt64(values[COL_ID]);
	keyspace.owner = InvalidOid;
	keyspace.has_row = true;
	if (!nulls[COL_KIND])
		keyspace.kind = keyspace_kind_named(TextDatumGetCString(values[COL_KIND]));
	keyspace.layout = (Layout){
		.starting_value = DatumGetInt64(values[COL_STARTING_VALUE]),
		.partition_size = DatumGetInt64(values[COL_PARTITION_SIZE]),
		.first_partition = DatumGetInt64(values[COL_FIRST_PARTITION]),
		.partitions = DatumGetInt64(values[COL_PARTITIONS]),
		.key_bits = DatumGetInt32(values[COL_KEY_BITS]),
	};
	keyspace.next_partition_size = DatumGetInt64(values[COL_NEXT_PARTITION_SIZE]);
	keyspace.minimum_value = DatumGetInt64(values[COL_MINIMUM_VALUE]);
	keyspace.maximum_value = DatumGetInt64(values[COL_MAXIMUM_VALUE]);
	keyspace.has_initial_value = !nulls[COL_INITIAL_VALUE];
	keyspace.initial_value = DatumGetInt64(values[COL_INITIAL_VALUE]);
	keyspace.cycle = DatumGetBool(values[COL_CYCLE]);
	keyspace.block_size = DatumGetInt64(values[COL_BLOCK_SIZE]);
	keyspace.distributed = DatumGetBool(values[COL_DISTRIBUTED]);
	keyspace.run = DatumGetInt64(values[COL_RUN]);
	keyspace.run_id = DatumGetInt64(values[COL_RUN_ID]);
	keyspace.started_at = DatumGetTimestampTz(values[COL_STARTED_AT]);
	keyspace.previous_run_id = DatumGetInt64(values[COL_PREVIOUS_RUN_ID]);

	keyspace_validate(&keyspace);
	return keyspace;
}

/* Fill KEYSPACE_COLUMNS values and nulls. */
void
keyspace_to_values(const Keyspace *keyspace, Datum *values, bool *nulls)
{
	values[COL_NAME] = CStringGetTextDatum(keyspace->name);
	values[COL_ID] = Int64GetDatum(keyspace->id);
	values[COL_OWNER] = values[COL_GRANTEES] = role_names_of(keyspace->name);
	values[COL_PARTITIONS] = Int64GetDatum(keyspace->layout.partitions);
	values[COL_FIRST_PARTITION] = Int64GetDatum(keyspace->layout.first_partition);
	values[COL_PARTITION_SIZE] = Int64GetDatum(keyspace->layout.partition_size);
	values[COL_MINIMUM_VALUE] = Int64GetDatum(keyspace->minimum_value);
	values[COL_MAXIMUM_VALUE] = Int64GetDatum(keyspace->maximum_value);
	values[COL_INITIAL_VALUE] = Int64GetDatum(keyspace->initial_value);
	values[COL_CYCLE] = BoolGetDatum(keyspace->cycle);
	values[COL_KEY_BITS] = Int32GetDatum(keyspace->layout.key_bits);
	values[COL_BLOCK_SIZE] = Int64GetDatum(keyspace->block_size);
	values[COL_RUN] = Int64GetDatum(keyspace->run);
	values[COL_RUN_ID] = Int64GetDatum(keyspace->run_id);
	values[COL_STARTING_VALUE] = Int64GetDatum(keyspace->layout.starting_value);
	values[COL_STARTED_AT] = TimestampTzGetDatum(keyspace->started_at);
	values[COL_PREVIOUS_RUN_ID] = Int64GetDatum(keyspace->previous_run_id);
	values[COL_KIND] = CStringGetTextDatum(keyspace_kind_name(keyspace->kind));
	values[COL_DISTRIBUTED] = BoolGetDatum(keyspace->distributed);
	values[COL_NEXT_PARTITION_SIZE] = Int64GetDatum(keyspace->next_partition_size);

	memset(nulls, false, KEYSPACE_COLUMNS * sizeof(bool));
	nulls[COL_PARTITIONS] = !layout_is_fixed(&keyspace->layout);
	nulls[COL_INITIAL_VALUE] = !keyspace->has_initial_value;
	nulls[COL_BLOCK_SIZE] = keyspace->block_size == 0;
	nulls[COL_PREVIOUS_RUN_ID] = keyspace->previous_run_id == 0;
	nulls[COL_NEXT_PARTITION_SIZE] = keyspace->next_partition_size == 0;
}

/*
 * Begin a scan, and return the row or NULL.  Going backward tends to meet the
 * latest version first, however many this transaction has written.
 */
static HeapTuple
find_row(CatalogScan *scan, const char *name, LOCKMODE mode)
{
	ScanKeyData key;

	ScanKeyInit(&key, COL_NAME + 1, BTEqualStrategyNumber, F_TEXTEQ,
				CStringGetTextDatum(name));
	catalog_scan_begin(scan, &keyspaces_table, mode, 1, &key);
	return catalog_scan_visible(scan, BackwardScanDirection);
}

bool
keyspace_read_row(const char *name, Keyspace *keyspace)
{
	CatalogScan scan;
	HeapTuple row = find_row(&scan, name, AccessShareLock);

	if (row != NULL)
		*keyspace = keyspace_from_row(row, RelationGetDescr(scan.table));
	catalog_scan_end(&scan);
	return row != NULL;
}

/* Have every backend read its keyspaces again once this command can be seen. */
void
keyspace_announce_change(void)
{
	CacheInvalidateRelcacheByRelid(catalog_relid(&keyspaces_table));
}

static void
finish_change(CatalogScan *scan)
{
	catalog_scan_end(scan);
	keyspace_announce_change();
	CommandCounterIncrement();
}

/* Insert or update the row.  The caller holds at least SettingsLock. */
void
keyspace_write_row(const Keyspace *keyspace)
{
	Datum values[KEYSPACE_COLUMNS];
	bool nulls[KEYSPACE_COLUMNS];
	CatalogScan scan;
	HeapTuple row;

	keyspace_validate(keyspace);
	keyspace_to_values(keyspace, values, nulls);
	row = find_row(&scan, keyspace->name, RowExclusiveLock);
	if (row != NULL)
		catalog_scan_update(&scan, row, values, nulls);
	else
		catalog_insert(&keyspaces_table, values, nulls);
	finish_change(&scan);
}

/* The caller holds RangesLock. */
void
keyspace_delete_row(const Keyspace *keyspace)
{
	CatalogScan scan;
	HeapTuple row = find_row(&scan, keyspace->name, RowExclusiveLock);

	if (row != NULL)
		catalog_scan_delete(&scan, row);
	finish_change(&scan);
}
