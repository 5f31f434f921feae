/*
 * map_sql.c
 *		Finding and inserting the row of a natural key with SQL statements,
 *		where it takes the whole executor: row security, routing, rules, and
 *		rows that are kept elsewhere.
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

/* Citus cannot tell from a generic plan which shard a row is in. */
static SPIPlanPtr
plan_for(RowHome home, const char *sql, int nparameters, Oid *types)
{
	return kept_plan_with(sql, nparameters, types,
						  home == ROWS_IN_TABLE ? CURSOR_OPT_GENERIC_PLAN : 0);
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

/*
 * Compares a term as the index does, with its operator and its collation.  A
 * domain is cast away, since one over an enum does not pass for anyenum.
 */
static void
append_comparison(StringInfo sql, const char *term, Oid type, Relation index, int i)
{
	char *type_name = format_type_extended(
		type, -1, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);

	generate_operator_clause(sql, psprintf("%s::%s", term, type_name), type,
							 index_equality_operator(index, i), psprintf("$%d", i + 1),
							 type);
	if (OidIsValid(index->rd_indcollation[i]))
		appendStringInfo(sql, " COLLATE %s",
						 generate_collation_name(index->rd_indcollation[i]));
}

/*
 * "null_terms" has a bit for each term that is NULL.  A condition that served for
 * both cases could not use the index.
 */
SPIPlanPtr
map_sql_plan_find(const NaturalKey *natural, RowHome home, uint32 null_terms)
{
	Relation index = index_open(natural->index, NoLock);
	bool with_children =
		index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX || home == ROWS_IN_CHUNKS;
	Oid types[INDEX_MAX_KEYS];
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "SELECT %s FROM %s%s WHERE %s",
					 quote_identifier(natural->key_column),
					 with_children ? "" : "ONLY ", qualified_table_name(natural->table),
					 deparse_predicate(natural));
	for (int i = 0; i < natural->nterms; i++)
	{
		Node *term = list_nth(natural->terms, i);

		types[i] = getBaseType(exprType(term));
		appendStringInfoString(&sql, " AND ");

		/* IS NULL would also match a composite value whose fields are NULL. */
		if (null_terms & (1U << i))
			appendStringInfo(&sql, "%s IS NOT DISTINCT FROM NULL",
							 deparse(natural, term));
		else
			append_comparison(&sql, deparse(natural, term), types[i], index, i);
	}
	index_close(index, NoLock);
	return plan_for(home, sql.data, natural->nterms, types);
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
map_sql_plan_insert(const NaturalKey *natural, RowHome home, bool yield)
{
	int ncolumns = list_length(natural->columns);
	Oid *types = palloc(ncolumns * sizeof(Oid));
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "INSERT INTO %s (", qualified_table_name(natural->table));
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
	return plan_for(home, sql.data, ncolumns, types);
}

/*
 * Call while an error is being handled.  Citus has no SQLSTATE for this one, and
 * its hint is to turn the check off and risk wrong results.
 */
static void
refuse_if_on_shard(Oid table)
{
	if (geterrcode() != ERRCODE_INTERNAL_ERROR ||
		strcmp(CopyErrorData()->message,
			   "cannot execute a distributed query from a query on a shard") != 0)
		return;

	FlushErrorState();
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot map into table \"%s\" from a query on a Citus shard",
				   get_rel_name(table)),
			errhint("Read the source in a WITH query that is MATERIALIZED, and call "
					"skgen_map() outside it."));
}

/* Returns the number of rows.  The caller is connected to SPI. */
static uint64
execute(SPIPlanPtr plan, const NaturalKey *natural, const NullableDatum *parameters)
{
	int count = SPI_getargcount(plan);
	Datum *values = palloc(count * sizeof(Datum));
	char *nulls = palloc(count);
	MemoryContext caller = CurrentMemoryContext;
	int result;

	for (int i = 0; i < count; i++)
	{
		values[i] = parameters[i].value;
		nulls[i] = parameters[i].isnull ? 'n' : ' ';
	}
	PG_TRY();
	{
		result = SPI_execute_plan(plan, values, nulls, false, 0);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		refuse_if_on_shard(natural->table);
		PG_RE_THROW();
	}
	PG_END_TRY();
	if (result < 0)
		elog(ERROR, "SPI_execute_plan failed: %s", SPI_result_code_string(result));
	return SPI_processed;
}

bool
map_sql_find(SPIPlanPtr plan, const NaturalKey *natural, NullableDatum *terms,
			 int64 *key)
{
	bool found;

	SPI_connect();
	found = execute(plan, natural, terms) > 0;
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
	NullableDatum *values =
		palloc(list_length(natural->columns) * sizeof(NullableDatum));
	ListCell *cell;
	bool inserted;

	foreach (cell, natural->columns)
	{
		NullableDatum *each = &values[foreach_current_index(cell)];

		each->value = slot_getattr(given, lfirst_int(cell), &each->isnull);
	}

	SPI_connect();
	inserted = execute(plan, natural, values) > 0;
	SPI_finish();
	return inserted;
}
