/*
 * grantees.c
 *		Finds the roles that were granted INSERT on a table, or on a view of it.
 *
 * A view lends its owner's right to the table, but defaults still run as the
 * role that inserts.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_rewrite.h"
#include "miscadmin.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/catcache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "check/grantees.h"
#include "stored/key_columns.h"

static List *
add_from_acl(List *roles, int cache, HeapTuple row, AttrNumber acl_column)
{
	bool isnull;
	Datum value = SysCacheGetAttr(cache, row, acl_column, &isnull);
	const Acl *acl = isnull ? NULL : DatumGetAclP(value);

	for (int i = 0; acl != NULL && i < ACL_NUM(acl); i++)
		if ((ACLITEM_GET_PRIVS(ACL_DAT(acl)[i]) & ACL_INSERT) != 0)
			roles = list_append_unique_oid(roles, ACL_DAT(acl)[i].ai_grantee);
	return roles;
}

/* Add those who were granted INSERT on a relation or on any of its columns. */
static List *
add_grantees_of(List *roles, Oid table)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(table));
	CatCList *columns = SearchSysCacheList1(ATTNUM, ObjectIdGetDatum(table));

	if (HeapTupleIsValid(row))
		roles = add_from_acl(roles, RELOID, row, Anum_pg_class_relacl);
	for (int i = 0; i < columns->n_members; i++)
	{
		HeapTuple column = &columns->members[i]->tuple;

		if (!((Form_pg_attribute) GETSTRUCT(column))->attisdropped)
			roles = add_from_acl(roles, ATTNUM, column, Anum_pg_attribute_attacl);
	}
	ReleaseSysCacheList(columns);
	return roles;
}

/* The relations with a rule that mentions this one. */
static List *
relations_using(Oid table)
{
	Relation rules = table_open(RewriteRelationId, AccessShareLock);
	List *dependents = dependents_of(RelationRelationId, table);
	List *users = NIL;
	ListCell *cell;

	foreach (cell, dependents)
	{
		Form_pg_depend user = (Form_pg_depend) GETSTRUCT((HeapTuple) lfirst(cell));
		HeapTuple rule =
			user->classid == RewriteRelationId
				? get_catalog_object_by_oid(rules, Anum_pg_rewrite_oid, user->objid)
				: NULL;

		if (HeapTupleIsValid(rule))
			users = list_append_unique_oid(
				users, ((Form_pg_rewrite) GETSTRUCT(rule))->ev_class);
	}
	table_close(rules, AccessShareLock);
	return users;
}

/* Does PostgreSQL itself turn an insert into this relation into one into the table? */
static bool
passes_inserts_to(Oid relid, Oid table)
{
	Relation view = try_relation_open(relid, AccessShareLock);
	bool passes = false;

	if (view == NULL)
		return false;
	if (view->rd_rel->relkind == RELKIND_VIEW &&
		(view->trigdesc == NULL || !view->trigdesc->trig_insert_instead_row))
	{
		Query *query = get_view_query(view);

		passes =
			view_query_is_auto_updatable(query, true) == NULL &&
			rt_fetch(linitial_node(RangeTblRef, query->jointree->fromlist)->rtindex,
					 query->rtable)
					->relid == table;
	}
	relation_close(view, AccessShareLock);
	return passes;
}

List *
grantees_add(List *roles, Oid table)
{
	List *users = relations_using(table);
	ListCell *cell;

	check_stack_depth();
	roles = add_grantees_of(roles, table);
	foreach (cell, users)
		if (passes_inserts_to(lfirst_oid(cell), table))
			roles = grantees_add(roles, lfirst_oid(cell));
	return roles;
}
