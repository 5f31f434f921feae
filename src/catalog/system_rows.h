/*
 * system_rows.h
 *		Reads rows of PostgreSQL's own catalogs.
 */
#ifndef SKGEN_SYSTEM_ROWS_H
#define SKGEN_SYSTEM_ROWS_H

#include "access/skey.h"
#include "nodes/pg_list.h"
#include "utils/snapshot.h"

extern List *system_rows(Oid catalog, Oid index, AttrNumber column, Oid value,
						 Snapshot snapshot);
extern List *system_rows_where(Oid catalog, Oid index, int nkeys, ScanKey keys,
							   Snapshot snapshot);

extern Oid table_owner_if_exists(Oid table);
extern Oid table_owner(Oid table);

#endif /* SKGEN_SYSTEM_ROWS_H */
