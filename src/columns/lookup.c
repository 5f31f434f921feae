/*
 * lookup.c
 *		Finding columns by name and by number.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "columns/lookup.h"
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
