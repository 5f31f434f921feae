/*
 * keyspace_row.c
 *		Reads, checks and writes the rows of skgen_catalog.keyspaces.
 *
 * The database's owner may insert rows, so none is trusted.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/indexing.h"
#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/timestamp.h"

#include "catalog/keyspace_row.h"
#include "catalog/tables.h"

enum
{
	COL_NAME,
	COL_ID,
	COL_OWNER,
	COL_GRANTEES,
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
};

StaticAssertDecl(COL_PREVIOUS_RUN_ID + 1 == KEYSPACE_COLUMNS, "a column is missing");

void
keyspace_set_name(Keyspace *keyspace, const char *name)
{
	size_t length = strlen(name);

	if (length == 0 || length >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("keyspace name is %zu bytes long", length),
				errhint("Choose a name of 1 to %d bytes.", NAMEDATALEN - 1));
	strlcpy(keyspace->name, name, NAMEDATALEN);
}

/* The starting value at creation and after a reset. */
int64
keyspace_initial_start(const Keyspace *keyspace)
{
	if (keyspace->has_initial_value &&
		keyspace->initial_value < keyspace->maximum_value)
		return keyspace->initial_value;
	return keyspace->minimum_value;
}

static const char *
fault_starting_from(const Keyspace *keyspace, int64 starting_value)
{
	Layout layout = keyspace->layout;

	layout.starting_value = starting_value;
	return layout_fault(&layout);
}

/* Refuse settings that cannot work now, after a reset or after a cycle. */
static void
validate(const Keyspace *keyspace)
{
	const char *fault = layout_fault(&keyspace->layout);

	if (fault == NULL && keyspace->minimum_value >= keyspace->maximum_value)
		fault = "minimum_value must be below maximum_value.";
	if (fault == NULL && keyspace->block_size < 0)
		fault = "block_size must be at least 1.";
	if (fault == NULL &&
		(keyspace->run < 1 || keyspace->run == PG_INT64_MAX || keyspace->run_id == 0))
		fault = "The run's number or id is out of range.";
	if (fault == NULL)
		fault = fault_starting_from(keyspace, keyspace_initial_start(keyspace));
	if (fault == NULL && keyspace->cycle)
		fault = fault_starting_from(keyspace, keyspace->minimum_value);

	if (fault != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid settings for keyspace \"%s\"", keyspace->name),
			errdetail_internal("%s", fault),
			errhint(
				"A key is starting_value + 1 + partition * partition_size + n, and at most 2^key_bits - 1."));
}

static List *
names_from_array(Datum array)
{
	List *names = NIL;
	Datum *elements;
	int count;

	/* Given no place for nulls, this refuses them. */
	deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT,
					  &elements, NULL, &count);
	for (int i = 0; i < count; i++)
		names = lappend(names, TextDatumGetCString(elements[i]));
	return names;
}

static Datum
names_to_array(const List *names)
{
	ArrayBuildState *array = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach (cell, names)
		accumArrayResult(array, CStringGetTextDatum(lfirst(cell)), false, TEXTOID,
						 CurrentMemoryContext);
	return makeArrayResult(array, CurrentMemoryContext);
}

Keyspace *
keyspace_from_row(HeapTuple row, TupleDesc columns)
{
	Keyspace *keyspace = palloc0(sizeof(Keyspace));
	Datum *values = palloc(columns->natts * sizeof(Datum));
	bool *nulls = palloc(columns->natts * sizeof(bool));

	/* A BEFORE trigger sees the row ahead of its constraints. */
	heap_deform_tuple(row, columns, values, nulls);
	for (int i = 0; i < KEYSPACE_COLUMNS; i++)
		if (nulls[i] && TupleDescAttr(columns, i)->attnotnull)
			ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
					errmsg("column \"%s\" of a keyspace must not be null",
						   NameStr(TupleDescAttr(columns, i)->attname)));

	keyspace_set_name(keyspace, TextDatumGetCString(values[COL_NAME]));
	keyspace->id = DatumGetInt64(values[COL_ID]);
	keyspace->owner = TextDatumGetCString(values[COL_OWNER]);
	keyspace->grantees = names_from_array(values[COL_GRANTEES]);
	if (!nulls[COL_PARTITIONS])
		keyspace->layout.partitions = DatumGetInt64(values[COL_PARTITIONS]);
	keyspace->layout.first_partition = DatumGetInt64(values[COL_FIRST_PARTITION]);
	keyspace->layout.partition_size = DatumGetInt64(values[COL_PARTITION_SIZE]);
	keyspace->minimum_value = DatumGetInt64(values[COL_MINIMUM_VALUE]);
	keyspace->maximum_value = DatumGetInt64(values[COL_MAXIMUM_VALUE]);
	keyspace->has_initial_value = !nulls[COL_INITIAL_VALUE];
	if (keyspace->has_initial_value)
		keyspace->initial_value = DatumGetInt64(values[COL_INITIAL_VALUE]);
	keyspace->cycle = DatumGetBool(values[COL_CYCLE]);
	keyspace->layout.key_bits = DatumGetInt32(values[COL_KEY_BITS]);
	if (!nulls[COL_BLOCK_SIZE])
		keyspace->block_size = DatumGetInt64(values[COL_BLOCK_SIZE]);
	keyspace->run = DatumGetInt64(values[COL_RUN]);
	keyspace->run_id = DatumGetInt64(values[COL_RUN_ID]);
	keyspace->layout.starting_value = DatumGetInt64(values[COL_STARTING_VALUE]);
	keyspace->started_at = DatumGetTimestampTz(values[COL_STARTED_AT]);
	if (!nulls[COL_PREVIOUS_RUN_ID])
		keyspace->previous_run_id = DatumGetInt64(values[COL_PREVIOUS_RUN_ID]);

	validate(keyspace);
	return keyspace;
}

/* Fill KEYSPACE_COLUMNS values and nulls. */
void
keyspace_to_values(const Keyspace *keyspace, Datum *values, bool *nulls)
{
	values[COL_NAME] = CStringGetTextDatum(keyspace->name);
	values[COL_ID] = Int64GetDatum(keyspace->id);
	values[COL_OWNER] = CStringGetTextDatum(keyspace->owner);
	values[COL_GRANTEES] = names_to_array(keyspace->grantees);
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

	memset(nulls, false, KEYSPACE_COLUMNS * sizeof(bool));
	nulls[COL_PARTITIONS] = !layout_is_fixed(&keyspace->layout);
	nulls[COL_INITIAL_VALUE] = !keyspace->has_initial_value;
	nulls[COL_BLOCK_SIZE] = keyspace->block_size == 0;
	nulls[COL_PREVIOUS_RUN_ID] = keyspace->previous_run_id == 0;
}

static void
begin_scan(CatalogScan *scan, const char *name, LOCKMODE mode)
{
	ScanKeyData key;

	if (name != NULL)
		ScanKeyInit(&key, COL_NAME + 1, BTEqualStrategyNumber, F_TEXTEQ,
					CStringGetTextDatum(name));
	catalog_scan_begin(scan, CATALOG_KEYSPACES, mode, name != NULL, &key);
}

/* The keyspace of that name, or all in name order if it is NULL. */
List *
keyspace_read(const char *name)
{
	List *keyspaces = NIL;
	CatalogScan scan;
	HeapTuple row;

	begin_scan(&scan, name, AccessShareLock);
	while ((row = catalog_scan_visible(&scan, ForwardScanDirection)) != NULL)
		keyspaces =
			lappend(keyspaces, keyspace_from_row(row, RelationGetDescr(scan.table)));
	catalog_scan_end(&scan);
	return keyspaces;
}

/* Have every backend read its keyspaces again once this command can be seen. */
void
keyspace_announce_change(void)
{
	CacheInvalidateRelcacheByRelid(catalog_relid(CATALOG_KEYSPACES));
}

static void
finish_change(void)
{
	keyspace_announce_change();
	CommandCounterIncrement();
}

void
keyspace_insert(const Keyspace *keyspace)
{
	Datum values[KEYSPACE_COLUMNS];
	bool nulls[KEYSPACE_COLUMNS];

	validate(keyspace);
	keyspace_to_values(keyspace, values, nulls);
	catalog_insert(CATALOG_KEYSPACES, values, nulls, 0);
	finish_change();
}

/* Rows are found again for each change, since VACUUM FULL may have moved them. */
static ItemPointer
find_row(CatalogScan *scan, const char *name)
{
	HeapTuple row;

	begin_scan(scan, name, RowExclusiveLock);
	row = catalog_scan_visible(scan, ForwardScanDirection);
	if (row == NULL)
		elog(ERROR, "keyspace \"%s\" vanished while it was locked", name);
	return &row->t_self;
}

/* The caller holds at least SettingsLock. */
void
keyspace_update(const Keyspace *keyspace)
{
	Datum values[KEYSPACE_COLUMNS];
	bool nulls[KEYSPACE_COLUMNS];
	CatalogScan scan;
	ItemPointer old;

	validate(keyspace);
	keyspace_to_values(keyspace, values, nulls);
	old = find_row(&scan, keyspace->name);
	CatalogTupleUpdate(scan.table, old,
					   heap_form_tuple(RelationGetDescr(scan.table), values, nulls));
	catalog_scan_end(&scan);
	finish_change();
}

/* The caller holds RangesLock. */
void
keyspace_delete(const Keyspace *keyspace)
{
	CatalogScan scan;
	ItemPointer old = find_row(&scan, keyspace->name);

	CatalogTupleDelete(scan.table, old);
	catalog_scan_end(&scan);
	finish_change();
}
