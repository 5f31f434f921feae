/*
 * number_rows.h
 *		The rows of skgen_catalog.numbers.
 */
#ifndef SKGEN_NUMBER_ROWS_H
#define SKGEN_NUMBER_ROWS_H

#include "catalog/keyspace.h"
#include "catalog/tables.h"
#include "series/scope.h"

/* A scope's last number or, if it has a note, a fact about the series: see notes.c. */
typedef struct NumberRow
{
	int64 run_id;
	int64 scope_hash;
	int64 last_number;
	int64 id; /* random, so that no two writers conflict */
	const char *keyspace;
	Scope scope;
	const char *note;
} NumberRow;

#define NUMBERS_KEY_COLUMNS 4

extern CatalogTable numbers_table;

extern NumberRow number_row_for(const Keyspace *series, Scope scope);
extern NumberRow number_row_read(HeapTuple tuple, TupleDesc columns);
extern HeapTuple number_row_form(const NumberRow *row, TupleDesc columns);
extern void number_row_insert(NumberRow *row);
extern void number_rows_scan(CatalogScan *scan, const NumberRow *like, int64 lowest,
							 LOCKMODE mode);
extern bool number_row_exists(const NumberRow *row);
extern bool number_row_take(NumberRow *row, TransactionId *rival);

#endif /* SKGEN_NUMBER_ROWS_H */
