/*
 * number_rows.c
 *		Reads and writes the rows of skgen_catalog.numbers.
 *
 * A scope has one row, which is replaced by a delete and an insert.  An update
 * would be lost on a subscriber that lacks the row or gets only inserts, and a
 * late one from an old primary would move the scope back.  This way such a copy
 * is merely left with several rows, of which the largest counts.  That one is
 * also the first that a search meets, however many versions an old snapshot keeps.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "common/pg_prng.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "hashing.h"
#include "series/number_rows.h"

enum
{
	COL_RUN_ID,
	COL_SCOPE_HASH,
	COL_LAST_NUMBER,
	COL_ID,
	COL_KEYSPACE,
	COL_SCOPE,
	COL_NOTE,
	COLUMNS
};

static const Oid column_types[COLUMNS] = {INT8OID, INT8OID,		 INT8OID, INT8OID,
										  TEXTOID, TEXTARRAYOID, TEXTOID};

CatalogTable numbers_table = CATALOG_TABLE("numbers", column_types);

/*
 * Where to start looking for a scope's row.  Until VACUUM, a busy scope fills its
 * index page with old entries, and a search with no bound compares them all.
 */
typedef struct LastSeen
{
	uint64 scope;
	int64 number;
} LastSeen;

static LastSeen last_seen[256];

/* The row of a scope that has given no number. */
NumberRow
number_row_for(const Keyspace *series, Scope scope)
{
	return (NumberRow){.run_id = series->run_id,
					   .scope_hash = scope_stored_hash(scope),
					   .last_number = series->minimum_value - 1,
					   .keyspace = series->name,
					   .scope = scope};
}

NumberRow
number_row_read(HeapTuple tuple, TupleDesc columns)
{
	Datum values[COLUMNS];
	bool nulls[COLUMNS];

	heap_deform_tuple(tuple, columns, values, nulls);
	for (int column = 0; column < COL_NOTE; column++)
		if (nulls[column])
			ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
					errmsg("column \"%s\" of table \"%s.numbers\" must not be null",
						   NameStr(TupleDescAttr(columns, column)->attname),
						   CATALOG_SCHEMA));

	return (NumberRow){
		.run_id = DatumGetInt64(values[COL_RUN_ID]),
		.scope_hash = DatumGetInt64(values[COL_SCOPE_HASH]),
		.last_number = DatumGetInt64(values[COL_LAST_NUMBER]),
		.id = DatumGetInt64(values[COL_ID]),
		.keyspace = TextDatumGetCString(values[COL_KEYSPACE]),
		.scope = scope_from_texts(values[COL_SCOPE]),
		.note = nulls[COL_NOTE] ? NULL : TextDatumGetCString(values[COL_NOTE]),
	};
}

static void
to_values(const NumberRow *row, Datum *values, bool *nulls)
{
	values[COL_RUN_ID] = Int64GetDatum(row->run_id);
	values[COL_SCOPE_HASH] = Int64GetDatum(row->scope_hash);
	values[COL_LAST_NUMBER] = Int64GetDatum(row->last_number);
	values[COL_ID] = Int64GetDatum(row->id);
	values[COL_KEYSPACE] = CStringGetTextDatum(row->keyspace);
	values[COL_SCOPE] = scope_to_texts(row->scope);
	values[COL_NOTE] = row->note != NULL ? CStringGetTextDatum(row->note) : 0;
	nulls[COL_NOTE] = row->note == NULL;
}

HeapTuple
number_row_form(const NumberRow *row, TupleDesc columns)
{
	Datum values[COLUMNS];
	bool nulls[COLUMNS] = {0};

	to_values(row, values, nulls);
	return heap_form_tuple(columns, values, nulls);
}

/* Gives the row a new id. */
void
number_row_insert(NumberRow *row)
{
	Datum values[COLUMNS];
	bool nulls[COLUMNS] = {0};

	row->id = pg_prng_int64(&pg_global_prng_state);
	to_values(row, values, nulls);
	catalog_insert(&numbers_table, values, nulls);
}

/* Begins a scan of the rows with the same run and hash, from a number upwards. */
void
number_rows_scan(CatalogScan *scan, const NumberRow *like, int64 lowest, LOCKMODE mode)
{
	ScanKeyData keys[3];

	catalog_int8_key(&keys[0], COL_RUN_ID + 1, BTEqualStrategyNumber, like->run_id);
	catalog_int8_key(&keys[1], COL_SCOPE_HASH + 1, BTEqualStrategyNumber,
					 like->scope_hash);
	catalog_int8_key(&keys[2], COL_LAST_NUMBER + 1, BTGreaterEqualStrategyNumber,
					 lowest);
	catalog_scan_begin(scan, &numbers_table, mode, lowest == PG_INT64_MIN ? 2 : 3,
					   keys);
}

/* Has the scope a row with this number? */
bool
number_row_exists(const NumberRow *row)
{
	bool exists = false;
	CatalogScan scan;
	HeapTuple tuple;

	number_rows_scan(&scan, row, row->last_number, AccessShareLock);
	while (!exists &&
		   (tuple = catalog_scan_visible(&scan, ForwardScanDirection)) != NULL)
	{
		NumberRow found = number_row_read(tuple, RelationGetDescr(scan.table));

		exists = found.note == NULL && found.last_number == row->last_number &&
				 scope_equals(found.scope, row->scope);
	}
	catalog_scan_end(&scan);
	return exists;
}

/* Was the row's writer another transaction, and still open as the scan began? */
static bool
is_rivals(const CatalogScan *scan, HeapTuple tuple)
{
	TransactionId writer = HeapTupleHeaderGetXmin(tuple->t_data);

	return !TransactionIdIsCurrentTransactionId(writer) &&
		   XidInMVCCSnapshot(writer, scan->now);
}

/* Returns TM_Invisible if the scope has no row with a number of at least "lowest". */
static TM_Result
delete_largest(NumberRow *row, int64 lowest, TransactionId *rival)
{
	TM_Result result = TM_Invisible;
	CatalogScan scan;
	HeapTuple tuple;

	number_rows_scan(&scan, row, lowest, RowExclusiveLock);
	while (result == TM_Invisible &&
		   (tuple = catalog_scan_any(&scan, BackwardScanDirection)) != NULL)
	{
		NumberRow found = number_row_read(tuple, RelationGetDescr(scan.table));

		if (found.note != NULL || !scope_equals(found.scope, row->scope))
			continue;
		if (is_rivals(&scan, tuple))
		{
			result = TM_BeingModified;
			*rival = HeapTupleHeaderGetXmin(tuple->t_data);
		}
		else if (catalog_scan_is_visible(&scan))
		{
			result = catalog_scan_delete(&scan, tuple);
			if (result == TM_Ok)
				row->last_number = found.last_number;
			else if (result == TM_BeingModified)
				*rival = scan.failure.xmax;
		}
	}
	catalog_scan_end(&scan);
	return result;
}

/*
 * Deletes the scope's largest row, if it has one, and reads its number.  The caller
 * goes on to insert the next row.
 *
 * Returns false if another transaction got there first.  Then wait for the rival,
 * if one is named, and try again.
 *
 * A scan cannot miss the row that its snapshot sees, and only one transaction can
 * delete that.  So it is only a scope's first row that depends on the scope's lock.
 */
bool
number_row_take(NumberRow *row, TransactionId *rival)
{
	uint64 scope = hash_add(row->run_id, row->scope_hash);
	LastSeen *seen = &last_seen[scope % lengthof(last_seen)];
	TM_Result result = TM_Invisible;

	*rival = InvalidTransactionId;
	if (seen->scope == scope)
		result = delete_largest(row, seen->number, rival);
	if (result == TM_Invisible)
		result = delete_largest(row, PG_INT64_MIN, rival);

	if (result == TM_Ok)
		*seen = (LastSeen){scope, row->last_number};
	else if (result == TM_SelfModified)
		CommandCounterIncrement();
	return result == TM_Ok || result == TM_Invisible;
}
