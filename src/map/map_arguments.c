/*
 * map_arguments.c
 *		Turning the values passed to skgen_map into columns of its table, with
 *		the casts that an INSERT would apply.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "columns/rows.h"
#include "map/index_choice.h"
#include "map/map_arguments.h"

struct Arguments
{
	const NaturalKey *natural;
	bool in_array;	   /* the call says VARIADIC */
	ExprState **casts; /* by value; NULL where none is needed */
	TupleTableSlot *row;
};

static void
check_count(const NaturalKey *natural, int count)
{
	int wanted = list_length(natural->columns);
	StringInfoData names;
	ListCell *cell;

	if (count == wanted)
		return;

	initStringInfo(&names);
	foreach (cell, natural->columns)
		appendStringInfo(
			&names, "%s%s", names.len > 0 ? ", " : "",
			quote_identifier(get_attname(natural->table, lfirst_int(cell), false)));
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg_plural("natural key of table \"%s\" takes %d value, not %d",
						  "natural key of table \"%s\" takes %d values, not %d", wanted,
						  get_rel_name(natural->table), wanted, count),
			errhint("Pass the values of (%s), in that order.", names.data));
}

/* What to cast: a literal as it was written, or a stand-in for any other value. */
static Node *
cast_source(Node *argument, bool in_array)
{
	CaseTestExpr *stand_in;

	if (IsA(argument, Const) && exprType(argument) == UNKNOWNOID)
		return copyObject(argument);

	stand_in = makeNode(CaseTestExpr);
	stand_in->typeId = exprType(argument);
	stand_in->typeMod = exprTypmod(argument);
	stand_in->collation = exprCollation(argument);
	if (in_array)
		stand_in->typeId = get_base_element_type(stand_in->typeId);
	return (Node *) stand_in;
}

static ExprState *
prepare_cast(Node *source, Form_pg_attribute column, EState *estate)
{
	Node *cast = coerce_to_target_type(NULL, source, exprType(source), column->atttypid,
									   column->atttypmod, COERCION_ASSIGNMENT,
									   COERCE_IMPLICIT_CAST, -1);

	if (cast == NULL)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" is of type %s but its value is of type %s",
					   NameStr(column->attname), format_type_be(column->atttypid),
					   format_type_be(exprType(source))),
				errhint("Cast the value, or check the order of the values."));
	if (IsA(cast, CaseTestExpr))
		return NULL;

	assign_expr_collations(NULL, cast);
	return ExecPrepareExpr((Expr *) cast, estate);
}

Arguments *
arguments_create(const NaturalKey *natural, FunctionCallInfo fcinfo)
{
	MemoryContext caller = MemoryContextSwitchTo(natural->estate->es_query_cxt);
	Relation table = table_open(natural->table, NoLock);
	Node *call = fcinfo->flinfo->fn_expr;
	Arguments *arguments = palloc(sizeof(Arguments));
	ListCell *cell;

	if (call == NULL || !IsA(call, FuncExpr))
		elog(ERROR, "could not determine the types of skgen_map's arguments");

	arguments->natural = natural;
	arguments->in_array = get_fn_expr_variadic(fcinfo->flinfo);
	if (!arguments->in_array)
		check_count(natural, PG_NARGS() - FIRST_MAP_VALUE);

	arguments->casts = palloc(list_length(natural->columns) * sizeof(ExprState *));
	foreach (cell, natural->columns)
	{
		int i = foreach_current_index(cell);
		Node *argument = list_nth(((FuncExpr *) call)->args,
								  FIRST_MAP_VALUE + (arguments->in_array ? 0 : i));

		arguments->casts[i] =
			prepare_cast(cast_source(argument, arguments->in_array),
						 TupleDescAttr(RelationGetDescr(table), lfirst_int(cell) - 1),
						 natural->estate);
	}
	arguments->row = ExecStoreAllNullTuple(make_unpinned_slot(table, &TTSOpsVirtual));

	table_close(table, NoLock);
	MemoryContextSwitchTo(caller);
	return arguments;
}

bool
arguments_need_casts(const Arguments *arguments)
{
	for (int i = 0; i < list_length(arguments->natural->columns); i++)
	{
		if (arguments->casts[i] != NULL)
			return true;
	}
	return false;
}

static NullableDatum *
unpack_array(const NaturalKey *natural, ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	NullableDatum *values;

	check_count(natural, count);
	values = palloc(count * sizeof(NullableDatum));
	for (int i = 0; i < count; i++)
		array_iterate(iterator, &values[i].value, &values[i].isnull);
	return values;
}

/*
 * Returns a row of the table with the natural key's columns set and the others
 * NULL, good until the next call; or NULL if the array of values is NULL.
 */
TupleTableSlot *
arguments_to_row(Arguments *arguments, FunctionCallInfo fcinfo)
{
	const NaturalKey *natural = arguments->natural;
	ExprContext *context = GetPerTupleExprContext(natural->estate);
	const NullableDatum *values = &fcinfo->args[FIRST_MAP_VALUE];
	int count = list_length(natural->columns);

	if (arguments->in_array)
	{
		if (PG_ARGISNULL(FIRST_MAP_VALUE))
			return NULL;
		values = unpack_array(natural, PG_GETARG_ARRAYTYPE_P(FIRST_MAP_VALUE));
	}

	for (int i = 0; i < count; i++)
	{
		int column = list_nth_int(natural->columns, i) - 1;
		Datum value = values[i].value;
		bool isnull = values[i].isnull;

		if (arguments->casts[i] != NULL && !isnull)
		{
			context->caseValue_datum = value;
			context->caseValue_isNull = false;
			value = ExecEvalExpr(arguments->casts[i], context, &isnull);
		}

		/* The value is read several times, so nothing may change it in place. */
		arguments->row->tts_values[column] = MakeExpandedObjectReadOnly(
			value, isnull,
			TupleDescAttr(arguments->row->tts_tupleDescriptor, column)->attlen);
		arguments->row->tts_isnull[column] = isnull;
	}
	return arguments->row;
}

/* A NULL is not cast, so a column's domain has its say only when one is inserted. */
void
arguments_check_nulls(const Arguments *arguments)
{
	TupleTableSlot *row = arguments->row;
	ListCell *cell;

	foreach (cell, arguments->natural->columns)
	{
		int column = lfirst_int(cell) - 1;
		Oid type = TupleDescAttr(row->tts_tupleDescriptor, column)->atttypid;

		if (row->tts_isnull[column] && get_typtype(type) == TYPTYPE_DOMAIN)
			domain_check((Datum) 0, true, type, NULL, NULL);
	}
}
