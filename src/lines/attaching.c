/*
 * attaching.c
 *		What skgen_attach_line_numbers asks about a table.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/system_rows.h"
#include "columns/lookup.h"
#include "integers.h"
#include "lines/series_lines.h"

PG_FUNCTION_INFO_V1(skgen_default_is_zero);
PG_FUNCTION_INFO_V1(skgen_has_line_index);
PG_FUNCTION_INFO_V1(skgen_count_lines);

/* Does the default of a column, or of its domain, come to the constant 0? */
Datum
skgen_default_is_zero(PG_FUNCTION_ARGS)
{
	Relation table = table_open(PG_GETARG_OID(0), AccessShareLock);
	AttrNumber column = PG_GETARG_INT16(1);
	Node *value = NULL;
	const Const *constant;

	if (column > 0 && column <= RelationGetNumberOfAttributes(table) &&
		!TupleDescAttr(RelationGetDescr(table), column - 1)->attisdropped)
		value = eval_const_expressions(NULL, build_column_default(table, column));
	table_close(table, AccessShareLock);

	/* A domain's constraints are left to run time, so its cast is not folded. */
	while (value != NULL && (IsA(value, CoerceToDomain) || IsA(value, RelabelType)))
		value = IsA(value, RelabelType) ? (Node *) ((RelabelType *) value)->arg
										: (Node *) ((CoerceToDomain *) value)->arg;
	if (value == NULL || !IsA(value, Const))
		PG_RETURN_BOOL(false);

	constant = (Const *) value;
	PG_RETURN_BOOL(!constant->constisnull &&
				   is_integer_type(getBaseType(constant->consttype)) &&
				   integer_from_datum(constant->constvalue,
									  getBaseType(constant->consttype)) == 0);
}

/*
 * Refuses a table or partition whose lines cannot be searched.  A foreign partition
 * that shares no parent with another is let through, as the others do not need it.
 */
static void
require_searchable(const Attachment *attachment, Relation table)
{
	ListCell *cell;

	if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
	{
		siblings_require_local(attachment->table);
		return;
	}

	foreach (cell, find_all_inheritors(attachment->table, AccessShareLock, NULL))
	{
		Oid member = lfirst_oid(cell);
		Relation partition = table_open(member, NoLock);
		char kind = partition->rd_rel->relkind;
		List *parent_columns = NIL;

		for (int i = 0; i < list_length(attachment->sources); i++)
			parent_columns = lappend_int(
				parent_columns,
				column_in(member, table, list_nth_int(attachment->sources, i)));
		if (kind == RELKIND_RELATION ||
			(kind == RELKIND_FOREIGN_TABLE &&
			 siblings_holder(partition, attachment->table, parent_columns) != member))
			siblings_require_local(member);
		table_close(partition, NoLock);
	}
}

/* What no index would mend is an error, not a reason to build one. */
Datum
skgen_has_line_index(PG_FUNCTION_ARGS)
{
	const Attachment *attachment = attachment_from_arguments(fcinfo, true);
	Relation table = table_open(attachment->table, AccessShareLock);
	IntegerColumn number;
	bool found;

	integer_column_init(&number, attachment->table, attachment->key_column);
	require_searchable(attachment, table);
	found = line_index_find(attachment->table, table, attachment) != NULL;
	table_close(table, AccessShareLock);
	PG_RETURN_BOOL(found);
}

/* Row security does not hide a line from this, as it does not from numbering. */
Datum
skgen_count_lines(PG_FUNCTION_ARGS)
{
	const Attachment *attachment = attachment_from_arguments(fcinfo, true);

	if (!has_privs_of_role(GetUserId(), table_owner(attachment_root(attachment))))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_TABLE,
					   get_rel_name(attachment->table));
	if (attachment->keyspace != NULL)
		series_lines_count_stored(attachment);
	PG_RETURN_VOID();
}
