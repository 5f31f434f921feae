/*
 * tables.h
 *		Heap-level access to the tables in skgen_catalog.
 */
#ifndef SKGEN_TABLES_H
#define SKGEN_TABLES_H

#include "access/genam.h"
#include "access/tableam.h"
#include "utils/rel.h"
#include "utils/snapshot.h"

#define CATALOG_SCHEMA "skgen_catalog"

/* A table, as the code that reads it by column position expects it to be. */
typedef struct CatalogTable
{
	const char *name;
	const Oid *types; /* of its columns */
	int columns;

	Oid relid;				   /* InvalidOid until needed */
	struct CatalogTable *next; /* of those that have a relid */
} CatalogTable;

#define CATALOG_TABLE(table_name, column_types)                                        \
	{                                                                                  \
		.name = (table_name), .types = (column_types),                                 \
		.columns = lengthof(column_types)                                              \
	}

/* Stands for one of the extension's own types, whose OIDs vary. */
#define OWN_TYPE InvalidOid

/* A scan along a table's primary key.  It must not be moved once begun. */
typedef struct CatalogScan
{
	Relation table;
	LOCKMODE mode;
	Relation index;
	SysScanDesc rows;
	Snapshot now;
	SnapshotData undead;
	TM_FailureData failure;
} CatalogScan;

/* Keeps a table open from its first insert on.  Zero it, then set the table. */
typedef struct CatalogWriter
{
	CatalogTable *table;
	int options; /* for heap_insert() */

	struct EState *estate;
	struct ResultRelInfo *target;
	TupleTableSlot *slot;
} CatalogWriter;

extern Oid catalog_schema(const char *name);
extern Oid catalog_relid(CatalogTable *table);
extern Oid catalog_function(char *name, int nargs, const Oid *types);
extern bool catalog_note_invalidation(Oid relid);
extern Relation catalog_open(CatalogTable *table, LOCKMODE mode);
extern void catalog_insert(CatalogTable *table, Datum *values, bool *nulls);
extern void catalog_write(CatalogWriter *writer, Datum *values, bool *nulls);
extern void catalog_write_end(CatalogWriter *writer);
extern int64 catalog_random_id(void);

extern void catalog_scan_begin(CatalogScan *scan, CatalogTable *table, LOCKMODE mode,
							   int nkeys, ScanKey keys);
extern HeapTuple catalog_scan_any(CatalogScan *scan, ScanDirection direction);
extern bool catalog_scan_is_visible(CatalogScan *scan);
extern HeapTuple catalog_scan_visible(CatalogScan *scan, ScanDirection direction);
extern TM_Result catalog_scan_delete(CatalogScan *scan, HeapTuple row);
extern void catalog_scan_update(CatalogScan *scan, HeapTuple row, Datum *values,
								bool *nulls);
extern void catalog_scan_end(CatalogScan *scan);

extern bool catalog_has_same_key(CatalogTable *table, HeapTuple row, TupleDesc columns,
								 int key_columns);
extern void catalog_delete_rows(CatalogTable *table, int64 id);
extern int64 catalog_int8_column(HeapTuple row, TupleDesc columns, AttrNumber column);
extern void catalog_int8_key(ScanKey key, AttrNumber column, StrategyNumber strategy,
							 int64 value);

#endif /* SKGEN_TABLES_H */
