/*
 * stored_calls.c
 *		Finds the index that a stored call named before it was rebuilt.
 *
 * A view stores 'index'::regclass as an OID, and records a dependency on it.
 * REINDEX CONCURRENTLY moves the dependency to the new index, but leaves the OID
 * pointing at nothing.  So in the view that holds the old OID, the new index is
 * one that the view depends on without naming it.  The same goes for every other
 * object that stores an expression.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "catalog/catalog.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_policy.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_rewrite.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/system_rows.h"
#include "map/stored_calls.h"

#define DEPEND_FORM(tuple) ((Form_pg_depend) GETSTRUCT((HeapTuple) (tuple)))

/* The catalogs that store expressions.  In each, the OID is the first column. */
static const struct
{
	Oid catalog;
	Oid oid_index;
} holders[] = {
	{RewriteRelationId, RewriteOidIndexId},
	{ProcedureRelationId, ProcedureOidIndexId},
	{AttrDefaultRelationId, AttrDefaultOidIndexId},
	{TypeRelationId, TypeOidIndexId},
	{ConstraintRelationId, ConstraintOidIndexId},
	{PolicyRelationId, PolicyOidIndexId},
	{TriggerRelationId, TriggerOidIndexId},
};

/* "named" points to a list, which gets the OID of each regclass constant. */
static bool
collect_named(Node *node, void *named)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, collect_named, named, 0);
	if (IsA(node, Const) && exprType(node) == REGCLASSOID &&
		!((Const *) node)->constisnull)
		*(List **) named = list_append_unique_oid(
			*(List **) named, DatumGetObjectId(((Const *) node)->constvalue));
	return expression_tree_walker(node, collect_named, named);
}

static List *
relations_named_in(Oid catalog, HeapTuple row)
{
	Relation relation = table_open(catalog, AccessShareLock);
	TupleDesc shape = RelationGetDescr(relation);
	List *named = NIL;

	for (int i = 0; i < shape->natts; i++)
	{
		bool isnull;
		Datum tree = heap_getattr(row, i + 1, shape, &isnull);

		if (TupleDescAttr(shape, i)->atttypid == PG_NODE_TREEOID && !isnull)
			collect_named(stringToNode(TextDatumGetCString(tree)), &named);
	}
	table_close(relation, AccessShareLock);
	return named;
}

static List *
relations_named_by(Oid catalog, Oid object)
{
	for (int i = 0; i < lengthof(holders); i++)
	{
		List *rows = holders[i].catalog == catalog
						 ? system_rows(catalog, holders[i].oid_index, 1, object, NULL)
						 : NIL;

		if (rows != NIL)
			return relations_named_in(catalog, linitial(rows));
	}
	return NIL;
}

/* Both indexes of pg_depend start with a catalog and an object, side by side. */
static List *
dependencies(Oid index, AttrNumber catalog_column, Oid catalog, Oid object,
			 Snapshot snapshot)
{
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], catalog_column, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(catalog));
	ScanKeyInit(&keys[1], catalog_column + 1, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(object));
	return system_rows_where(DependRelationId, index, lengthof(keys), keys, snapshot);
}

/*
 * The indexes that an object depends on but does not name.  NIL unless there is one
 * for each OID that it names in vain: a dump keeps such an OID without any.
 */
static List *
successors_in(Oid catalog, Oid object, List *named, Snapshot snapshot)
{
	List *referenced = NIL;
	List *successors = NIL;
	ListCell *cell;

	foreach (cell, dependencies(DependDependerIndexId, Anum_pg_depend_classid, catalog,
								object, snapshot))
	{
		Oid relation = DEPEND_FORM(lfirst(cell))->refobjid;
		char kind;

		if (DEPEND_FORM(lfirst(cell))->refclassid != RelationRelationId)
			continue;
		referenced = lappend_oid(referenced, relation);

		/* One that has gone has been replaced again since we read the dependency. */
		kind = get_rel_relkind(relation);
		if ((kind == RELKIND_INDEX || kind == '\0') &&
			!list_member_oid(named, relation))
			successors = list_append_unique_oid(successors, relation);
	}

	/* No dependency is recorded on a built-in relation. */
	named = list_difference_oid(named, referenced);
	foreach (cell, named)
		if (IsPinnedObject(RelationRelationId, lfirst_oid(cell)))
			named = foreach_delete_current(named, cell);
	return list_length(named) == list_length(successors) ? successors : NIL;
}

/* The indexes that may have replaced one which a stored call of the function names. */
List *
possible_successors(Oid function, Oid gone)
{
	Snapshot snapshot = RegisterSnapshot(GetCatalogSnapshot(DependRelationId));
	List *possible = NIL;
	ListCell *cell;

	foreach (cell, dependencies(DependReferenceIndexId, Anum_pg_depend_refclassid,
								ProcedureRelationId, function, snapshot))
	{
		Form_pg_depend caller = DEPEND_FORM(lfirst(cell));
		List *named = relations_named_by(caller->classid, caller->objid);
		List *successors =
			list_member_oid(named, gone)
				? successors_in(caller->classid, caller->objid, named, snapshot)
				: NIL;

		/* Each object that names it narrows the choice, as all share a snapshot. */
		if (successors != NIL && possible != NIL)
			possible = list_difference_oid(possible,
										   list_difference_oid(possible, successors));
		else if (successors != NIL)
			possible = successors;
	}
	UnregisterSnapshot(snapshot);
	return possible;
}
