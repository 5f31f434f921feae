/*
 * index_choice.c
 *		Which table and which of its indexes a call of skgen_map means.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "map/index_choice.h"
#include "map/rebuilt_index.h"
#include "map/stored_calls.h"

static void
report_missing_relation(Oid relation)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("relation with OID %u does not exist", relation));
}

/* What an index compares, as expressions over its table.  INCLUDE does not count. */
List *
index_terms(Relation index)
{
	List *expressions = RelationGetIndexExpressions(index);
	int next_expression = 0;
	List *terms = NIL;

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		AttrNumber attnum = index->rd_index->indkey.values[i];
		Oid type;
		int32 typmod;
		Oid collation;

		if (attnum == InvalidAttrNumber)
		{
			terms = lappend(terms, list_nth(expressions, next_expression++));
			continue;
		}
		get_atttypetypmodcoll(index->rd_index->indrelid, attnum, &type, &typmod,
							  &collation);
		terms = lappend(terms, makeVar(1, attnum, type, typmod, collation, 0));
	}
	return terms;
}

/* The columns that the terms mention, each once. */
List *
columns_of(List *terms)
{
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, pull_var_clause((Node *) terms, 0))
		columns = list_append_unique_int(columns, lfirst_node(Var, cell)->varattno);
	return columns;
}

/* Does the index's key mention the column?  This spares opening most indexes. */
static bool
index_mentions(Form_pg_index form, AttrNumber attnum)
{
	bool has_expressions = false;
	Relation index;
	bool mentions;

	for (int i = 0; i < form->indnkeyatts; i++)
	{
		if (form->indkey.values[i] == attnum)
			return true;
		has_expressions |= form->indkey.values[i] == InvalidAttrNumber;
	}
	if (!has_expressions)
		return false;

	index = index_open(form->indexrelid, AccessShareLock);
	mentions = list_member_int(columns_of(index_terms(index)), attnum);
	index_close(index, AccessShareLock);
	return mentions;
}

/* Why the index is no natural key, as a DETAIL; or NULL if it is one. */
static const char *
index_fault(Oid index, AttrNumber key_attnum, bool known_valid)
{
	HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
	Form_pg_index form;
	const char *fault = NULL;

	if (!HeapTupleIsValid(tuple))
		return "It has been dropped.";

	form = (Form_pg_index) GETSTRUCT(tuple);
	if (!form->indisunique || form->indisexclusion)
		fault = "It is not a plain unique index.";
	else if (!form->indisvalid && !known_valid)
		fault = "It is not valid.";
	else if (index_mentions(form, key_attnum))
		fault = "It contains the key column.";

	ReleaseSysCache(tuple);
	return fault;
}

static List *
natural_among(List *indexes, AttrNumber key_attnum, bool known_valid)
{
	List *natural = NIL;
	ListCell *cell;

	foreach (cell, indexes)
		if (index_fault(lfirst_oid(cell), key_attnum, known_valid) == NULL)
			natural = lappend_oid(natural, lfirst_oid(cell));
	return natural;
}

/* The index that the caller named, or the copy that has taken its place. */
Oid
named_natural_index(Oid index, AttrNumber key_attnum, const char *key_column)
{
	const char *fault = index_fault(index, key_attnum, false);
	Oid copy = fault != NULL ? valid_copy_of_index(index) : InvalidOid;
	const char *name;

	if (OidIsValid(copy))
	{
		index = copy;
		fault = index_fault(index, key_attnum, true);
	}
	if (fault == NULL)
		return index;

	name = get_rel_name(index);
	if (name == NULL)
		report_missing_relation(index);
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot use index \"%s\" as a natural key", name),
			errdetail("%s", fault),
			errhint("Pass a valid unique index without column \"%s\".", key_column));
}

Oid
only_natural_index(Relation table, AttrNumber key_attnum, const char *key_column)
{
	List *candidates = natural_among(RelationGetIndexList(table), key_attnum, false);
	StringInfoData names;
	ListCell *cell;

	/* The caches may show both an index and its rebuilt copy as valid, or neither. */
	if (list_length(candidates) != 1)
		candidates = natural_among(distinct_valid_indexes(RelationGetRelid(table)),
								   key_attnum, true);
	if (list_length(candidates) == 1)
		return linitial_oid(candidates);

	if (candidates == NIL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("table \"%s\" has no natural key", RelationGetRelationName(table)),
			errdetail("It has no valid unique index without column \"%s\".",
					  key_column),
			errhint("Create a unique index on the columns that identify a row."));

	initStringInfo(&names);
	foreach (cell, candidates)
		appendStringInfo(&names, "%s\"%s\"", names.len > 0 ? ", " : "",
						 get_rel_name(lfirst_oid(cell)));
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("table \"%s\" has more than one natural key",
				   RelationGetRelationName(table)),
			errdetail("These unique indexes do not contain column \"%s\": %s.",
					  key_column, names.data),
			errhint("Pass one of the indexes in place of the table."));
}

/* Could a call with this key column and number of values have meant the index? */
static bool
index_suits_call(Oid index_oid, const char *key_column, FunctionCallInfo call)
{
	Oid table = table_of_index(index_oid);
	Relation index;
	int ncolumns;

	LockRelationOid(table, AccessShareLock);
	if (get_attnum(table, key_column) == InvalidAttrNumber)
		return false;
	if (get_fn_expr_variadic(call->flinfo) ||
		(index = try_relation_open(index_oid, AccessShareLock)) == NULL)
		return true;

	ncolumns = list_length(columns_of(index_terms(index)));
	index_close(index, AccessShareLock);
	return ncolumns == call->nargs - FIRST_MAP_VALUE;
}

/* The index that has taken the place of a relation which no longer exists. */
static Oid
successor_of(Oid gone, const char *key_column, FunctionCallInfo call)
{
	Oid copy = valid_copy_of_index(gone);
	List *successors;
	ListCell *cell;

	if (OidIsValid(copy))
		return copy;

	successors = possible_successors(call->flinfo->fn_oid, gone);

	if (successors == NIL)
		report_missing_relation(gone);
	if (list_length(successors) > 1)
		foreach (cell, successors)
			if (!index_suits_call(lfirst_oid(cell), key_column, call))
				successors = foreach_delete_current(successors, cell);

	if (list_length(successors) != 1)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot tell which index has replaced the one with OID %u", gone),
			errdetail("A stored definition names several indexes that REINDEX "
					  "CONCURRENTLY has rebuilt."),
			errhint("Create the view or function again, with each index written as "
					"'name'::text::regclass, which is looked up at every use."));
	return linitial_oid(successors);
}

/*
 * Opens and locks the table that skgen_map's first argument stands for.  Sets "index"
 * to the one that it names, or to InvalidOid if it names a table.
 */
Relation
open_mapped_table(Oid table_or_index, const char *key_column, FunctionCallInfo call,
				  Oid *index)
{
	char kind = get_rel_relkind(table_or_index);
	Relation table;

	if (kind == '\0')
		*index = successor_of(table_or_index, key_column, call);
	else if (kind == RELKIND_INDEX || kind == RELKIND_PARTITIONED_INDEX)
		*index = table_or_index;
	else
		*index = InvalidOid;

	table = try_relation_open(
		OidIsValid(*index) ? table_of_index(*index) : table_or_index, AccessShareLock);
	if (table == NULL)
		report_missing_relation(table_or_index);
	if (table->rd_rel->relkind != RELKIND_RELATION &&
		table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot map natural keys in relation \"%s\"",
					   RelationGetRelationName(table)),
				errdetail_relkind_not_supported(table->rd_rel->relkind),
				errhint("Pass a table, or a unique index of one."));
	return table;
}
