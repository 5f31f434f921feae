/*
 * integer_column.c
 *		Reading and writing a column of any integer type.
 *
 * What is initialized here lives in the memory context of that moment.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "columns/integer_column.h"
#include "columns/lookup.h"
#include "integers.h"

void
integer_column_init(IntegerColumn *column, Oid table, AttrNumber number)
{
	Oid type = get_atttype(table, number);
	Oid base_type = is_integer_type(type) ? type : getBaseType(type);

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

/* The checks of integer_column_datum(), which a plain bigint needs none of. */
Datum
integer_column_checked_datum(IntegerColumn *column, Relation table, int64 value)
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
