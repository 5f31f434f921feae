/*
 * numbers_view.c
 *		The rows of skgen_numbers.
 *
 * They are as the statement's snapshot sees them, so that they agree with the
 * tables that hold the numbers.  Reading them takes no predicate lock.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "access/tableam.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "catalog/rights.h"
#include "series/counts.h"
#include "series/number_rows.h"

PG_FUNCTION_INFO_V1(skgen_list_numbers);

static bool
is_listed(List *scopes, Scope scope)
{
	ListCell *cell;

	foreach (cell, scopes)
		if (scope_equals(*(Scope *) lfirst(cell), scope))
			return true;
	return false;
}

static void
list_scope(const Keyspace *series, NumberRow *row, ReturnSetInfo *result)
{
	Datum values[2];

	count_peek(series, row->scope, &row->last_number);
	if (row->last_number < series->minimum_value)
		return;
	values[0] = scope_to_texts(row->scope);
	values[1] = Int64GetDatum(row->last_number);
	tuplestore_putvalues(result->setResult, result->setDesc, values, (bool[2]){0});
}

/* Backwards, the rows of one hash come together, and each scope's largest first. */
static void
list_series(const Keyspace *series, ReturnSetInfo *result)
{
	MemoryContext one_hash = AllocSetContextCreate(CurrentMemoryContext, "skgen scopes",
												   ALLOCSET_DEFAULT_SIZES);
	List *listed = NIL;
	int64 listed_hash = 0;
	CatalogScan scan;
	ScanKeyData key;
	HeapTuple tuple;

	catalog_int8_key(&key, 1, BTEqualStrategyNumber, series->run_id);
	catalog_scan_begin(&scan, &numbers_table, AccessShareLock, 1, &key);
	while ((tuple = catalog_scan_any(&scan, BackwardScanDirection)) != NULL)
	{
		TupleDesc columns = RelationGetDescr(scan.table);
		int64 hash = catalog_int8_column(tuple, columns, 2);
		MemoryContext caller;
		NumberRow *row;

		CHECK_FOR_INTERRUPTS();
		if (!table_tuple_satisfies_snapshot(scan.table, scan.rows->slot,
											GetActiveSnapshot()))
			continue;
		if (hash != listed_hash)
		{
			MemoryContextReset(one_hash);
			listed = NIL;
			listed_hash = hash;
		}

		caller = MemoryContextSwitchTo(one_hash);
		row = palloc(sizeof(NumberRow));
		*row = number_row_read(tuple, columns);
		if (row->note == NULL && !is_listed(listed, row->scope))
		{
			listed = lappend(listed, &row->scope);
			list_scope(series, row, result);
		}
		MemoryContextSwitchTo(caller);
	}
	catalog_scan_end(&scan);
	MemoryContextDelete(one_hash);
}

Datum
skgen_list_numbers(PG_FUNCTION_ARGS)
{
	const Keyspace *series = keyspace_find(keyspace_name_arg(fcinfo));

	InitMaterializedSRF(fcinfo, 0);
	if (series != NULL && series->kind == KIND_SERIES &&
		rights_held(series, GetUserId(), RIGHT_SEE))
		list_series(series, (ReturnSetInfo *) fcinfo->resultinfo);
	return (Datum) 0;
}
