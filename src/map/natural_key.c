/*
 * natural_key.c
 *		The unique index by which skgen_map finds a table's rows: what it
 *		compares, and the privileges that using it takes.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/stratnum.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "access/xlog.h"
#include "catalog/pg_am.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "columns/lookup.h"
#include "compat.h"
#include "integers.h"
#include "map/index_choice.h"
#include "map/natural_key.h"
#include "map/rebuilt_index.h"

/* Refuses an index that cannot take the caller's values or settle a race. */
static void
check_index_is_usable(Relation table, Relation index, List *columns)
{
	ListCell *cell;

	if (index->rd_rel->relam != BTREE_AM_OID)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot use index \"%s\" as a natural key",
					   RelationGetRelationName(index)),
				errdetail("It is not a B-tree index."));
	if (!index->rd_index->indimmediate)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot use index \"%s\" as a natural key",
					   RelationGetRelationName(index)),
				errdetail("Its constraint is deferrable."),
				errhint("Create the constraint again as NOT DEFERRABLE."));

	foreach (cell, columns)
	{
		Form_pg_attribute column;

		if (lfirst_int(cell) <= 0)
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("cannot use index \"%s\" as a natural key",
						   RelationGetRelationName(index)),
					errdetail("It refers to the whole row."),
					errhint("Index the columns that identify a row."));

		column = TupleDescAttr(RelationGetDescr(table), lfirst_int(cell) - 1);
		if (column->attgenerated || column->attidentity == ATTRIBUTE_IDENTITY_ALWAYS)
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("cannot use index \"%s\" as a natural key",
						   RelationGetRelationName(index)),
					errdetail("Column \"%s\" is generated, so it takes no value.",
							  NameStr(column->attname)),
					errhint("Index columns that an INSERT can set, or an expression "
							"over them."));
	}
}

static AttrNumber
key_column_number(Relation table, const char *key_column)
{
	AttrNumber attnum = key_column_named(RelationGetRelid(table), key_column);
	Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), attnum - 1);

	if (column->attgenerated && column->attgenerated != ATTRIBUTE_GENERATED_STORED)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("key column \"%s\" is a virtual generated column", key_column),
				errhint("Name a column that is stored."));
	return attnum;
}

/* The planner makes these checks for a query; a direct probe has no planner. */
static void
check_table_is_readable(Relation table)
{
	if (RELATION_IS_OTHER_TEMP(table))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access temporary tables of other sessions"));
	if (!RelationIsPermanent(table) && RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access unlogged table \"%s\" during recovery",
					   RelationGetRelationName(table)));
}

static NaturalKey *
describe(Relation table, Oid index_oid, const char *key_column, EState *estate)
{
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	NaturalKey *natural = palloc(sizeof(NaturalKey));
	Relation index = index_open(index_oid, AccessShareLock);

	check_table_is_readable(table);
	natural->table = RelationGetRelid(table);
	natural->index = index_oid;
	natural->terms = index_terms(index);
	natural->columns = columns_of(natural->terms);
	check_index_is_usable(table, index, natural->columns);

	natural->nterms = list_length(natural->terms);
	natural->term_columns = palloc(natural->nterms * sizeof(AttrNumber));
	natural->term_states = palloc0(natural->nterms * sizeof(ExprState *));
	for (int i = 0; i < natural->nterms; i++)
	{
		natural->term_columns[i] = index->rd_index->indkey.values[i];
		if (natural->term_columns[i] == InvalidAttrNumber)
			natural->term_states[i] =
				ExecPrepareExpr(list_nth(natural->terms, i), estate);
	}
	natural->has_expressions = RelationGetIndexExpressions(index) != NIL;
	natural->nulls_match = index->rd_index->indnullsnotdistinct;
	natural->predicate_clauses = RelationGetIndexPredicate(index);
	natural->predicate = ExecPrepareQual(natural->predicate_clauses, estate);

	natural->key_column = pstrdup(key_column);
	natural->key_attnum = key_column_number(table, key_column);
	natural->key_type = getBaseType(get_atttype(natural->table, natural->key_attnum));
	natural->estate = estate;

	index_close(index, NoLock);
	MemoryContextSwitchTo(caller);
	return natural;
}

/*
 * Finds the natural key that skgen_map's first two arguments stand for.  The
 * table and the index stay locked against changes until the transaction ends.
 */
NaturalKey *
natural_key_choose(Oid table_or_index, const char *key_column, FunctionCallInfo call,
				   EState *estate)
{
	Oid index;
	Relation table = open_mapped_table(table_or_index, key_column, call, &index);
	AttrNumber key_attnum = key_column_number(table, key_column);
	NaturalKey *natural;

	index = OidIsValid(index) ? named_natural_index(index, key_attnum, key_column)
							  : only_natural_index(table, key_attnum, key_column);
	natural = describe(table, index, key_column, estate);
	relation_close(table, NoLock);
	return natural;
}

/* The same natural key in a partition, whose columns may be in another order. */
NaturalKey *
natural_key_of_partition(const NaturalKey *parent, Oid partition)
{
	Relation table = table_open(partition, AccessShareLock);
	NaturalKey *natural = describe(table, partition_of_index(table, parent->index),
								   parent->key_column, parent->estate);

	table_close(table, NoLock);
	return natural;
}

static Bitmapset *
add_column(Bitmapset *set, AttrNumber attnum)
{
	return bms_add_member(set, attnum - FirstLowInvalidHeapAttributeNumber);
}

static Bitmapset *
column_set(const NaturalKey *natural)
{
	Bitmapset *set = NULL;
	ListCell *cell;

	foreach (cell, natural->columns)
		set = add_column(set, lfirst_int(cell));
	return set;
}

/* Requires what a query for the key, by natural key and predicate, would. */
void
natural_key_require_select(const NaturalKey *natural)
{
	Oid schema = get_rel_namespace(natural->table);
	AclResult usage = pg_namespace_aclcheck(schema, GetUserId(), ACL_USAGE);
	Bitmapset *read = add_column(column_set(natural), natural->key_attnum);

	if (usage != ACLCHECK_OK)
		aclcheck_error(usage, OBJECT_SCHEMA, get_namespace_name(schema));
	pull_varattnos((Node *) natural->predicate_clauses, 1, &read);
	require_column_privileges(natural->table, ACL_SELECT, read);
}

/* Requires what an INSERT that names the natural key's columns would. */
void
natural_key_require_insert(const NaturalKey *natural)
{
	require_column_privileges(natural->table, ACL_INSERT, column_set(natural));
}

static ExprContext *
context_for(const NaturalKey *natural, TupleTableSlot *row)
{
	ExprContext *context = GetPerTupleExprContext(natural->estate);

	context->ecxt_scantuple = row;
	return context;
}

/* Is the row inside the index's predicate? */
bool
natural_key_applies_to(const NaturalKey *natural, TupleTableSlot *row)
{
	return natural->predicate == NULL ||
		   ExecQual(natural->predicate, context_for(natural, row));
}

/* Computes a row's terms.  Returns false for a NULL that matches nothing. */
bool
natural_key_terms(const NaturalKey *natural, TupleTableSlot *row, NullableDatum *terms)
{
	for (int i = 0; i < natural->nterms; i++)
	{
		NullableDatum *term = &terms[i];

		if (natural->term_states[i] == NULL)
			term->value = slot_getattr(row, natural->term_columns[i], &term->isnull);
		else
			term->value = ExecEvalExprSwitchContext(
				natural->term_states[i], context_for(natural, row), &term->isnull);
		if (term->isnull && !natural->nulls_match)
			return false;
	}
	return true;
}

/* A value of the key column, as a bigint. */
int64
natural_key_surrogate(const NaturalKey *natural, Datum key, bool isnull)
{
	Datum rounded;

	if (isnull)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("row of table \"%s\" has no key in column \"%s\"",
					   get_rel_name(natural->table), natural->key_column),
				errhint("Give the column a default or attach it with skgen_attach(), "
						"and fill it in any rows where it is NULL."));

	if (is_integer_type(natural->key_type))
		return integer_from_datum(key, natural->key_type);

	/* Rounding could give two rows one key. */
	rounded = DirectFunctionCall1(numeric_int8, key);
	if (DatumGetBool(DirectFunctionCall2(numeric_ne, key,
										 DirectFunctionCall1(int8_numeric, rounded))))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("key in column \"%s\" of table \"%s\" is not a whole number",
					   natural->key_column, get_rel_name(natural->table)));
	return DatumGetInt64(rounded);
}

/*
 * Fails a call whose insert left no row that the next call would find.  To
 * return a key would give one natural key a new one every time.
 */
void
natural_key_report_lost_row(const NaturalKey *natural)
{
	if (natural->predicate != NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("new row of table \"%s\" is not in partial index \"%s\"",
					   get_rel_name(natural->table), get_rel_name(natural->index)),
				errhint("Make the columns' defaults satisfy the index's predicate, "
						"and let the table's triggers keep the row."));
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("new row of table \"%s\" cannot be found by its natural key",
				   get_rel_name(natural->table)),
			errdetail("A trigger skipped, changed or deleted the row."),
			errhint("Pass values that the table's triggers keep as they are."));
}

Oid
index_equality_operator(Relation index, int term)
{
	Oid type = index->rd_opcintype[term];
	Oid equals = get_opfamily_member(index->rd_opfamily[term], type, type,
									 BTEqualStrategyNumber);

	if (!OidIsValid(equals))
		elog(ERROR, "operator family %u has no equality for type %u",
			 index->rd_opfamily[term], type);
	return equals;
}
