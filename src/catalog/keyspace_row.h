/*
 * keyspace_row.h
 *		A keyspace's row in skgen_catalog.keyspaces.
 */
#ifndef SKGEN_KEYSPACE_ROW_H
#define SKGEN_KEYSPACE_ROW_H

#include "catalog/settings.h"
#include "catalog/tables.h"

#define KEYSPACE_COLUMNS 21
#define KEYSPACE_OWNER_COLUMN 3
#define KEYSPACE_GRANTEES_COLUMN 4

extern CatalogTable keyspaces_table;

extern void catalog_require_current(void);

/* These leave the declaration and the owner unset. */
extern Keyspace keyspace_from_row(HeapTuple row, TupleDesc columns);
extern bool keyspace_read_row(const char *name, Keyspace *keyspace);

extern void keyspace_to_values(const Keyspace *keyspace, Datum *values, bool *nulls);
extern void keyspace_write_row(const Keyspace *keyspace);
extern void keyspace_delete_row(const Keyspace *keyspace);
extern void keyspace_announce_change(void);

#endif /* SKGEN_KEYSPACE_ROW_H */
