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

/* What is left of a name without the spaces and double quotes around it. */
static char *
trimmed(const char *name)
{
	char *rest = pstrdup(name + strspn(name, " \""));
	size_t length = strlen(rest);

	while (length > 0 && strchr(" \"", rest[length - 1]) != NULL)
		rest[--length] = '\0';
	return rest;
}

static int
errhint_near_miss(Oid table, const char *name)
{
	const char *candidate;

	for (AttrNumber i = 1; (candidate = get_attname(table, i, true)) != NULL; i++)
		if (pg_strcasecmp(trimmed(candidate), trimmed(name)) == 0)
			return errhint("Perhaps you meant %s.", quote_literal_cstr(candidate));
	return errhint(
		"Give the name of one column in its exact case, without double quotes.");
}

/* The user column of exactly this name: one that is too long is not cut to fit. */
AttrNumber
column_named(Oid table, const char *name)
{
	AttrNumber number = strlen(name) < NAMEDATALEN ? get_attnum(table, name) : 0;

	if (number > 0)
		return number;
	if (get_rel_name(table) == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", table));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" of relation \"%s\" does not exist", name,
				   get_rel_name(table)),
			errhint_near_miss(table, name));
}

PG_FUNCTION_INFO_V1(skgen_column_number);
Datum
skgen_column_number(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		ereport(
			ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("%s must not be null", PG_ARGISNULL(0) ? "table" : "column name"));
	PG_RETURN_INT16(
		column_named(PG_GETARG_OID(0), text_to_cstring(PG_GETARG_TEXT_PP(1))));
}

/* The same, for a column that must be of a type that can hold keys. */
AttrNumber
key_column_named(Oid table, const char *name)
{
	AttrNumber number = column_named(table, name);
	Oid type = getBaseType(get_atttype(table, number));

	if (!is_integer_type(type) && type != NUMERICOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" of relation \"%s\" cannot hold keys", name,
					   get_rel_name(table)),
				errdetail("Its type is %s.", format_type_be(type)),
				errhint("Name a column of type bigint, integer, smallint or numeric."));
	return number;
}
