/*
 * remedy.c
 *		Writes the SQL that mends a problem.  It must work under any search_path.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/objectaddress.h"
#include "catalog/partition.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "check/remedy.h"

/* The qualified name of one of our public functions. */
const char *
remedy_function(const char *name)
{
	Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
	HeapTuple row = get_catalog_object_by_oid(catalog, Anum_pg_extension_oid,
											  get_extension_oid("skgen", false));
	Oid schema = ((Form_pg_extension) GETSTRUCT(row))->extnamespace;

	table_close(catalog, AccessShareLock);
	return quote_qualified_identifier(get_namespace_name(schema), name);
}

/* A statement that calls one with a keyspace first. */
char *
remedy_call(const char *function, const char *keyspace, const char *more_arguments)
{
	return psprintf("SELECT %s(%s%s%s);", remedy_function(function),
					quote_literal_cstr(keyspace), more_arguments[0] != '\0' ? ", " : "",
					more_arguments);
}

/* A table and a column, as arguments. */
char *
remedy_place(const Place *place)
{
	return psprintf("%s, %s", quote_literal_cstr(place->table_name),
					quote_literal_cstr(place->name));
}

/* Either may be empty. */
char *
remedy_join(const char *first, const char *second)
{
	return psprintf("%s%s%s", first, first[0] != '\0' && second[0] != '\0' ? " " : "",
					second);
}

static const char *
column_literal(Oid table, AttrNumber number)
{
	const char *name = get_attname(table, number, true);

	return name != NULL ? quote_literal_cstr(name) : "NULL";
}

static const char *
sources_array(const Attachment *attachment)
{
	StringInfo array = makeStringInfo();
	ListCell *cell;

	foreach (cell, attachment->sources)
		appendStringInfo(array, "%s%s", array->len == 0 ? "ARRAY[" : ", ",
						 column_literal(attachment->table, lfirst_int(cell)));
	appendStringInfoChar(array, ']');
	return array->data;
}

static const char *
strategy_arguments(const Attachment *attachment)
{
	Oid table = attachment->table;
	Place parent;

	switch (attachment->strategy)
	{
		case STRATEGY_PARTITION_FROM:
			return psprintf(", partition_from => %s",
							column_literal(table, linitial_int(attachment->sources)));
		case STRATEGY_RELATED_KEY:
			return psprintf(", related_key => %s, related_keyspace => %s",
							column_literal(table, linitial_int(attachment->sources)),
							quote_literal_cstr(attachment->related_keyspace));
		case STRATEGY_KEY_BY:
			return psprintf(", key_by => %s", sources_array(attachment));
		case STRATEGY_PARENT:
			return place_find(&parent, attachment->parent, TableOidAttributeNumber)
					   ? psprintf(", parent => %s",
								  quote_literal_cstr(parent.table_name))
					   : "";
		default:
			return "";
	}
}

/* "target" is the table and the column, as arguments. */
static char *
attach_again(const Attachment *attachment, const char *target)
{
	const char *keyspace =
		attachment->keyspace != NULL ? quote_literal_cstr(attachment->keyspace) : NULL;

	if (attachment->strategy == STRATEGY_LINE_NUMBERS)
		return psprintf("SELECT %s(%s, %s%s);",
						remedy_function("skgen_attach_line_numbers"), target,
						sources_array(attachment),
						keyspace != NULL ? psprintf(", series => %s", keyspace) : "");
	return psprintf("SELECT %s(%s, %s%s%s);", remedy_function("skgen_attach"), target,
					keyspace, strategy_arguments(attachment),
					attachment->partition_column == InvalidAttrNumber
						? ""
						: psprintf(", partition_column => %s",
								   column_literal(attachment->table,
												  attachment->partition_column)));
}

/* Of the table, or of a partition below it. */
static bool
is_partition_key(const Place *place)
{
	List *tables = find_all_inheritors(place->table, NoLock, NULL);
	bool found = false;
	ListCell *cell;

	foreach (cell, tables)
	{
		Relation table;
		int column;

		if (found || get_rel_relkind(lfirst_oid(cell)) != RELKIND_PARTITIONED_TABLE ||
			(table = try_relation_open(lfirst_oid(cell), AccessShareLock)) == NULL)
			continue;
		column = get_attnum(lfirst_oid(cell), place->name) -
				 FirstLowInvalidHeapAttributeNumber;
		found = has_partition_attrs(table, bms_make_singleton(column), NULL);
		relation_close(table, AccessShareLock);
	}
	return found;
}

/* What to do where remedy_widen() will not serve, or NULL. */
const char *
remedy_instead_of_widening(const Place *place)
{
	if (is_partition_key(place))
		return "-- A partition key cannot change its type. Copy the rows into a table with a bigint.";

	/* A plain bigint would lose the domain's default and constraints. */
	if (get_typtype(place->type) == TYPTYPE_DOMAIN)
		return "-- Give the column a domain over bigint.";
	return NULL;
}

/* Makes a column a bigint, between detaching and attaching again whatever uses it. */
char *
remedy_widen(const Place *place)
{
	List *attachments = attachment_list(place->table);
	char *sql = psprintf("ALTER TABLE %s ALTER COLUMN %s TYPE bigint;",
						 place->table_name, quote_identifier(place->name));
	ListCell *cell;

	foreach (cell, attachments)
	{
		const Attachment *attachment = lfirst(cell);
		const char *target =
			psprintf("%s, %s", quote_literal_cstr(place->table_name),
					 column_literal(place->table, attachment->key_column));

		if (attachment->key_column == place->number ||
			list_member_int(attachment->sources, place->number))
			sql = psprintf("SELECT %s(%s); %s %s", remedy_function("skgen_detach"),
						   target, sql, attach_again(attachment, target));
	}
	return sql;
}
