/*
 * key_check.c
 *		The form of the CHECK constraint that notes a column's stored keys.
 *
 *		CHECK (skgen_catalog.attached_key('keyspace', id, tableoid) IS NOT FALSE)
 *		CHECK (skgen_catalog.adopted_key('keyspace', id, tableoid [, 'settings'])
 *			   IS NOT FALSE)
 *
 * A constraint runs where a trigger does not: with triggers off, in a restore
 * and in logical replication.  It leaves COPY its batches.  And whatever copies
 * a table's definition copies it, so it is also the record of an adoption.
 *
 * The function is strict and returns true.  "IS NOT FALSE" is for Rails 6, which
 * can only dump a constraint that PostgreSQL prints in double parentheses.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/indexing.h"
#include "catalog/namespace.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/tables.h"
#include "columns/defaults.h"
#include "compat.h"
#include "stored/key_check.h"

/* The column, if a call's key and tableoid are columns of one row; else invalid. */
AttrNumber
key_check_column(const FuncExpr *call)
{
	const Var *key;
	const Var *table;

	if (call == NULL || !IsA(call, FuncExpr) || list_length(call->args) < 3)
		return InvalidAttrNumber;
	key = lsecond(call->args);
	table = lthird(call->args);
	if (!IsA(key, Var) || !IsA(table, Var) || key->varno != table->varno ||
		key->varattno <= 0 || table->varattno != TableOidAttributeNumber)
		return InvalidAttrNumber;
	return key->varattno;
}

static KeyCheckKind
kind_of_function(Oid function)
{
	if (get_func_namespace(function) != get_namespace_oid(CATALOG_SCHEMA, true))
		return KEY_CHECK_NONE;
	if (strcmp(get_func_name(function), "adopted_key") == 0)
		return KEY_CHECK_ADOPTED;
	if (strcmp(get_func_name(function), "attached_key") == 0)
		return KEY_CHECK_ATTACHED;
	return KEY_CHECK_NONE;
}

static const char *
settings_of(const FuncExpr *call)
{
	const Const *last = llast(call->args);

	if (!IsA(last, Const) || last->consttype != TEXTOID || last->constisnull)
		return "";
	return TextDatumGetCString(last->constvalue);
}

/* False for any other row of pg_constraint. */
bool
key_check_from_row(HeapTuple constraint, KeyCheck *check)
{
	Form_pg_constraint form = (Form_pg_constraint) GETSTRUCT(constraint);
	const BooleanTest *test;
	const FuncExpr *call;
	bool isnull;

	if (form->contype != CONSTRAINT_CHECK || !constraint_is_enforced(form))
		return false;
	test = stringToNode(TextDatumGetCString(
		SysCacheGetAttr(CONSTROID, constraint, Anum_pg_constraint_conbin, &isnull)));
	if (!IsA(test, BooleanTest) || test->booltesttype != IS_NOT_FALSE)
		return false;

	call = (const FuncExpr *) test->arg;
	check->column = key_check_column(call);
	if (check->column == InvalidAttrNumber)
		return false;

	check->kind = kind_of_function(call->funcid);
	check->table = form->conrelid;
	check->keyspace = literal_first_argument(call);
	check->settings = settings_of(call);
	return check->kind != KEY_CHECK_NONE && check->keyspace != NULL;
}

/* False too if the constraint is gone. */
bool
key_check_read(Oid constraint, KeyCheck *check)
{
	HeapTuple row = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(constraint));

	return HeapTupleIsValid(row) && key_check_from_row(row, check);
}

/*
 * It is added NOT VALID, or PostgreSQL would scan the table to prove what is
 * always true.  Left so, pg_dump would put it after the rows.
 */
void
key_check_mark_valid(Oid constraint)
{
	Relation catalog = table_open(ConstraintRelationId, RowExclusiveLock);
	HeapTuple row = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(constraint));
	Form_pg_constraint form;

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for constraint %u", constraint);
	form = (Form_pg_constraint) GETSTRUCT(row);
	if (!form->convalidated)
	{
		form->convalidated = true;
		CatalogTupleUpdate(catalog, &row->t_self, row);
		CacheInvalidateRelcacheByRelid(form->conrelid);
	}
	table_close(catalog, RowExclusiveLock);
}
