/*
 * map_sql.c
 *		Finding and inserting the row of a natural key with SQL statements,
 *		where it takes the whole executor: row security, routing and rules.
 *
 * The statements run under the caller's search_path, which the table's triggers
 * may rely on.  They are written for that path, so a plan may be used only as
 * long as the path stays the same.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "columns/kept_plans.h"
#include "map/map_sql.h"

static char *
table_name(const NaturalKey *natural)
{
	return quote_qualified_identifier(
		get_namespace_name_or_temp(get_rel_namespace(natural->table)),
		get_rel_name(natural->table));
}

static char *
deparse(const NaturalKey *natural, void *expression)
{
	List *context = deparse_context_for(get_rel_name(natural->table), natural->table);

	return psprintf("(%s)", deparse_expression(expression, context, false, false));
}

static char *
deparse_predicate(const NaturalKey *natural)
{
	return deparse(natural, make_ands_explicit(natural->predicate_clauses));
}

/* Compares each term as the index does, with its operator and its collation. */
SPIPlanPtr
map_sql_plan_find(const NaturalKey *natural)
{
	Relation index = index_open(natural->index, NoLock);
	bool partitioned = index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX;
	Oid types[INDEX_MAX_KEYS];
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "SELECT %s FROM %s%s WHERE %s",
					 quote_identifier(natural->key_column), partitioned ? "" : "ONLY ",
					 table_name(natural), deparse_predicate(natural));
	for (int i = 0; i < natural->nterms; i++)
	{
		Node *term = list_nth(natural->terms, i);

		types[i] = exprType(term);
		appendStringInfoString(&sql, " AND ");
		generate_operator_clause(&sql, deparse(natural, term), types[i],
								 index_equality_operator(index, i),
								 psprintf("$%d", i + 1), types[i]);
		if (OidIsValid(index->rd_indcollation[i]))
			appendStringInfo(&sql, " COLLATE %s",
							 generate_collation_name(index->rd_indcollation[i]));
	}
	index_close(index, NoLock);
	return kept_plan(sql.data, natural->nterms, types);
}

static bool
has_deferrable_index(Oid table)
{
	Relation relation = table_open(table, NoLock);
	bool found = false;
	ListCell *cell;

	foreach (cell, RelationGetIndexList(relation))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);

		found |= !index->rd_index->indimmediate;
		index_close(index, AccessShareLock);
	}
	table_close(relation, NoLock);
	return found;
}

/*
 * With "yield", a row that has the natural key already is no error.  It may be
 * met first in another unique index, so yield to all, where PostgreSQL allows.
 */
SPIPlanPtr
map_sql_plan_insert(const NaturalKey *natural, bool yield)
{
	int ncolumns = list_length(natural->columns);
	Oid *types = palloc(ncolumns * sizeof(Oid));
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "INSERT INTO %s (", table_name(natural));
	for (int i = 0; i < ncolumns; i++)
	{
		AttrNumber attnum = list_nth_int(natural->columns, i);

		types[i] = get_atttype(natural->table, attnum);
		appendStringInfo(&sql, "%s%s", i > 0 ? ", " : "",
						 quote_identifier(get_attname(natural->table, attnum, false)));
	}
	for (int i = 0; i < ncolumns; i++)
		appendStringInfo(&sql, "%s$%d", i > 0 ? ", " : ") VALUES (", i + 1);
	appendStringInfoChar(&sql, ')');

	if (yield && !has_deferrable_index(natural->table))
		appendStringInfoString(&sql, " ON CONFLICT DO NOTHING");
	else if (yield)
		appendStringInfo(&sql, " ON CONFLICT (%s) WHERE %s DO NOTHING",
						 pg_get_indexdef_columns(natural->index, false),
						 deparse_predicate(natural));

	/* This has row security refuse a row that the caller could not see. */
	appendStringInfo(&sql, " RETURNING %s", quote_identifier(natural->key_column));
	return kept_plan(sql.data, ncolumns, types);
}

/* Returns the number of rows.  The caller is connected to SPI. */
static uint64
execute(SPIPlanPtr plan, Datum *parameters)
{
	int result = SPI_execute_plan(plan, parameters, NULL, false, 0);

	if (result < 0)
		elog(ERROR, "SPI_execute_plan failed: %s", SPI_result_code_string(result));
	return SPI_processed;
}

bool
map_sql_find(SPIPlanPtr plan, const NaturalKey *natural, Datum *terms, int64 *key)
{
	bool found;

	SPI_connect();
	found = execute(plan, terms) > 0;
	if (found)
	{
		bool isnull;
		Datum value =
			SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &isnull);

		*key = natural_key_surrogate(natural, value, isnull);
	}
	SPI_finish();
	return found;
}

/* Returns whether a row was inserted. */
bool
map_sql_insert(SPIPlanPtr plan, const NaturalKey *natural, TupleTableSlot *given)
{
	Datum *values = palloc(list_length(natural->columns) * sizeof(Datum));
	ListCell *cell;
	bool inserted;

	foreach (cell, natural->columns)
		values[foreach_current_index(cell)] = given->tts_values[lfirst_int(cell) - 1];

	SPI_connect();
	inserted = execute(plan, values) > 0;
	SPI_finish();
	return inserted;
}
