/*
 * columns.c
 *		Finding key columns, and reading and writing those of a new row.
 *
 * What is initialized here lives in the memory context of that moment.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "columns.h"
#include "integers.h"

const char *
column_name_of(Relation table, AttrNumber number)
{
	return NameStr(TupleDescAttr(RelationGetDescr(table), number - 1)->attname);
}

/* The same column in another table of one partition tree. */
AttrNumber
column_in(Oid other_table, Relation table, AttrNumber number)
{
	if (other_table == RelationGetRelid(table))
		return number;
	return get_attnum(other_table, column_name_of(table, number));
}

/* The column of exactly this name, which must be of a type that can hold keys. */
AttrNumber
key_column_named(Oid table, const char *name)
{
	AttrNumber number = strlen(name) < NAMEDATALEN ? get_attnum(table, name) : 0;
	Oid type;

	if (number <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of relation \"%s\" does not exist", name,
					   get_rel_name(table)),
				errhint("Give the name in its exact case, without double quotes."));

	type = getBaseType(get_atttype(table, number));
	if (!is_integer_type(type) && type != NUMERICOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" of relation \"%s\" cannot hold keys", name,
					   get_rel_name(table)),
				errdetail("Its type is %s.", format_type_be(type)),
				errhint("Name a column of type bigint, integer, smallint or numeric."));
	return number;
}

void
integer_column_init(IntegerColumn *column, Oid table, AttrNumber number)
{
	Oid type = get_atttype(table, number);
	Oid base_type = getBaseType(type);

	if (!is_integer_type(base_type))
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("column \"%s\" of table \"%s\" is of type %s",
				   get_attname(table, number, false), get_rel_name(table),
				   format_type_be(type)),
			errdetail(
				"Keys, partitions and line numbers need smallint, integer, bigint or a domain over one of them."));

	*column = (IntegerColumn){
		.number = number,
		.type = type,
		.base_type = base_type,
		.context = CurrentMemoryContext,
	};
}

int64
integer_column_value(const IntegerColumn *column, Datum datum)
{
	return integer_from_datum(datum, column->base_type);
}

/* False if the column is NULL. */
bool
integer_column_read(const IntegerColumn *column, TupleTableSlot *row, int64 *value)
{
	bool isnull;
	Datum datum = slot_getattr(row, column->number, &isnull);

	if (!isnull)
		*value = integer_column_value(column, datum);
	return !isnull;
}

/* A value fit to store.  Nothing after a trigger would check its domain. */
Datum
integer_column_datum(IntegerColumn *column, Relation table, int64 value)
{
	Datum datum = column->base_type == INT2OID	 ? Int16GetDatum((int16) value)
				  : column->base_type == INT4OID ? Int32GetDatum((int32) value)
												 : Int64GetDatum(value);

	if (unlikely(integer_column_value(column, datum) != value))
		ereport(
			ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("value %lld is out of range for column \"%s\" of table \"%s\"",
				   (long long) value, column_name_of(table, column->number),
				   RelationGetRelationName(table)),
			errdetail("The column is of type %s.", format_type_be(column->type)),
			errhint(
				"Call skgen_detach, change the column to bigint, and attach it again."),
			errtablecol(table, column->number));

	if (column->type != column->base_type)
		domain_check(datum, false, column->type, &column->domain_cache,
					 column->context);
	return datum;
}

/*
 * A slot for the table's rows that can be kept from call to call: it has its
 * own copy of the descriptor, so no resource owner knows of it while it is empty.
 */
TupleTableSlot *
make_unpinned_slot(Relation table, const TupleTableSlotOps *ops)
{
	return MakeSingleTupleTableSlot(CreateTupleDescCopyConstr(RelationGetDescr(table)),
									ops);
}

/*
 * A copy of the row with some columns set.  The slot has taken the row apart
 * already, which heap_modify_tuple would do again.
 */
HeapTuple
row_with_values(TupleTableSlot *row, int count, const AttrNumber *columns,
				const Datum *values)
{
	TupleDesc descriptor = row->tts_tupleDescriptor;
	Datum all_values[MaxHeapAttributeNumber];
	bool all_nulls[MaxHeapAttributeNumber];

	slot_getallattrs(row);
	memcpy(all_values, row->tts_values, descriptor->natts * sizeof(Datum));
	memcpy(all_nulls, row->tts_isnull, descriptor->natts * sizeof(bool));
	for (int i = 0; i < count; i++)
	{
		all_values[columns[i] - 1] = values[i];
		all_nulls[columns[i] - 1] = false;
	}
	return heap_form_tuple(descriptor, all_values, all_nulls);
}

/* Starts out as if a row of NULLs had been read. */
void
column_values_init(ColumnValues *last, List *columns)
{
	int count = list_length(columns);

	last->columns = columns;
	last->values = palloc0(count * sizeof(Datum));
	last->nulls = memset(palloc(count * sizeof(bool)), true, count * sizeof(bool));
	last->context = CurrentMemoryContext;
}

/*
 * Copies the values out of a row, and tells whether any has changed.  Equal
 * values that are stored differently count as a change.
 */
bool
column_values_read(ColumnValues *last, TupleTableSlot *row)
{
	bool changed = false;
	ListCell *cell;

	foreach (cell, last->columns)
	{
		int i = foreach_current_index(cell);
		Form_pg_attribute column =
			TupleDescAttr(row->tts_tupleDescriptor, lfirst_int(cell) - 1);
		bool isnull;
		Datum value = slot_getattr(row, lfirst_int(cell), &isnull);
		MemoryContext caller;

		if (isnull == last->nulls[i] &&
			(isnull ||
			 datumIsEqual(value, last->values[i], column->attbyval, column->attlen)))
			continue;

		if (!last->nulls[i] && !column->attbyval)
			pfree(DatumGetPointer(last->values[i]));
		caller = MemoryContextSwitchTo(last->context);
		last->values[i] =
			isnull ? 0 : datumCopy(value, column->attbyval, column->attlen);
		MemoryContextSwitchTo(caller);
		last->nulls[i] = isnull;
		changed = true;
	}
	return changed;
}
