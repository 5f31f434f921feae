/*
 * rebuilt_index.c
 *		Finds an index while REINDEX CONCURRENTLY is replacing it.
 *
 * That command builds a copy with a new OID, swaps the two in one transaction and
 * then drops the original.  The swap waits for nobody, so the system caches can
 * show one index as it was before and the other as it is after.  The functions
 * here read the catalog under one snapshot instead.
 *
 * Whichever of the two they pick is complete, and stays so while the caller holds
 * a lock on the table: the original is kept up until all such locks have gone.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/index.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/system_rows.h"
#include "map/rebuilt_index.h"

#define INDEX_FORM(tuple) ((Form_pg_index) GETSTRUCT((HeapTuple) (tuple)))

/*
 * The index's row in pg_index, or NULL.  A statement takes no lock on the index that
 * it names, which may be dropped before the first call.  So a deleted row will do.
 */
static HeapTuple
definition_of(Oid index)
{
	List *versions = system_rows(IndexRelationId, IndexRelidIndexId,
								 Anum_pg_index_indexrelid, index, SnapshotAny);

	return versions != NIL ? llast(versions) : NULL;
}

static bool
have_same_definition(HeapTuple a, HeapTuple b)
{
	static const AttrNumber columns[] = {Anum_pg_index_indnkeyatts,
										 Anum_pg_index_indisunique,
										 Anum_pg_index_indnullsnotdistinct,
										 Anum_pg_index_indisexclusion,
										 Anum_pg_index_indimmediate,
										 Anum_pg_index_indkey,
										 Anum_pg_index_indcollation,
										 Anum_pg_index_indclass,
										 Anum_pg_index_indexprs,
										 Anum_pg_index_indpred};
	Relation catalog = table_open(IndexRelationId, AccessShareLock);
	TupleDesc shape = RelationGetDescr(catalog);
	bool same = true;

	for (int i = 0; i < lengthof(columns) && same; i++)
	{
		Form_pg_attribute column = TupleDescAttr(shape, columns[i] - 1);
		bool a_is_null;
		bool b_is_null;
		Datum in_a = heap_getattr(a, columns[i], shape, &a_is_null);
		Datum in_b = heap_getattr(b, columns[i], shape, &b_is_null);

		if (a_is_null || b_is_null)
			same = a_is_null && b_is_null;
		else if (column->atttypid == PG_NODE_TREEOID)
			same = equal(stringToNode(TextDatumGetCString(in_a)),
						 stringToNode(TextDatumGetCString(in_b)));
		else
			same = datum_image_eq(in_a, in_b, column->attbyval, column->attlen);
	}
	table_close(catalog, AccessShareLock);
	return same;
}

static List *
indexes_of(Oid table)
{
	return system_rows(IndexRelationId, IndexIndrelidIndexId, Anum_pg_index_indrelid,
					   table, NULL);
}

/* The first of the indexes that is valid and has this definition; or InvalidOid. */
static Oid
first_valid_like(List *indexes, HeapTuple definition)
{
	ListCell *cell;

	foreach (cell, indexes)
		if (INDEX_FORM(lfirst(cell))->indisvalid &&
			have_same_definition(lfirst(cell), definition))
			return INDEX_FORM(lfirst(cell))->indexrelid;
	return InvalidOid;
}

/* Also for an index that has just been dropped.  InvalidOid if nothing is known. */
Oid
table_of_index(Oid index)
{
	Oid table = IndexGetRelation(index, true);
	HeapTuple definition = OidIsValid(table) ? NULL : definition_of(index);

	return definition != NULL ? INDEX_FORM(definition)->indrelid : table;
}

/* A valid index that is defined as this one is or was; or InvalidOid. */
Oid
valid_copy_of_index(Oid index)
{
	HeapTuple definition = definition_of(index);

	if (definition == NULL)
		return InvalidOid;
	return first_valid_like(indexes_of(INDEX_FORM(definition)->indrelid), definition);
}

/* The OIDs of a table's valid indexes in order, but only one for each definition. */
List *
distinct_valid_indexes(Oid table)
{
	List *indexes = indexes_of(table);
	List *distinct = NIL;
	ListCell *cell;

	foreach (cell, indexes)
		if (INDEX_FORM(lfirst(cell))->indisvalid)
			distinct = list_append_unique_oid(distinct,
											  first_valid_like(indexes, lfirst(cell)));
	list_sort(distinct, list_oid_cmp);
	return distinct;
}

/* As index_get_partition(), which can miss the index during the swap. */
Oid
partition_of_index(Relation partition, Oid parent_index)
{
	Snapshot snapshot = RegisterSnapshot(GetCatalogSnapshot(InheritsRelationId));
	Oid found = InvalidOid;
	ListCell *cell;

	/* The list must have every index that the snapshot knows. */
	AcceptInvalidationMessages();
	foreach (cell, RelationGetIndexList(partition))
	{
		List *links =
			system_rows(InheritsRelationId, InheritsRelidSeqnoIndexId,
						Anum_pg_inherits_inhrelid, lfirst_oid(cell), snapshot);

		if (links != NIL &&
			((Form_pg_inherits) GETSTRUCT((HeapTuple) linitial(links)))->inhparent ==
				parent_index)
			found = lfirst_oid(cell);
	}
	UnregisterSnapshot(snapshot);
	return found;
}
