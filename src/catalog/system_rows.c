/*
 * system_rows.c
 *		Reads rows of PostgreSQL's own catalogs.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/pg_class.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

#include "catalog/system_rows.h"

/* Returns copies of the tuples.  With no snapshot, it takes the catalog snapshot. */
List *
system_rows_where(Oid catalog, Oid index, int nkeys, ScanKey keys, Snapshot snapshot)
{
	Relation relation = table_open(catalog, AccessShareLock);
	SysScanDesc scan = systable_beginscan(relation, index, true, snapshot, nkeys, keys);
	List *rows = NIL;
	HeapTuple row;

	while (HeapTupleIsValid(row = systable_getnext(scan)))
		rows = lappend(rows, heap_copytuple(row));
	systable_endscan(scan);
	table_close(relation, AccessShareLock);
	return rows;
}

/* The rows that have an OID in the index's first column. */
List *
system_rows(Oid catalog, Oid index, AttrNumber column, Oid value, Snapshot snapshot)
{
	ScanKeyData key;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	return system_rows_where(catalog, index, 1, &key, snapshot);
}

Oid
table_owner_if_exists(Oid table)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
	Oid owner;

	if (!HeapTupleIsValid(row))
		return InvalidOid;
	owner = ((Form_pg_class) GETSTRUCT(row))->relowner;
	ReleaseSysCache(row);
	return owner;
}

Oid
table_owner(Oid table)
{
	Oid owner = table_owner_if_exists(table);

	if (!OidIsValid(owner))
		elog(ERROR, "cache lookup failed for relation %u", table);
	return owner;
}
