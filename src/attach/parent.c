/*
 * parent.c
 *		The partition of the row that a foreign key points to.
 *
 * Usually the foreign key's own values decide it: they hold the parent's stored
 * partition, or its key.  The parent is then not read at all, and a missing one
 * is left for the constraint to report.  Otherwise we query the parent as the
 * child's owner, who thus learns nothing that it could not select.  As in a
 * foreign key's check, row security is not forced on the parent's own owner.
 */
#include "postgres.h"

#include "access/table.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "attach/parent.h"
#include "attach/parent_keys.h"
#include "catalog/history.h"
#include "catalog/system_rows.h"
#include "columns/column_values.h"
#include "columns/integer_column.h"
#include "columns/kept_plans.h"
#include "columns/lookup.h"
#include "columns/parent_memo.h"

#define NO_POSITION (-1)

struct ParentLink
{
	Relation child;
	Oid owner;
	Oid parent;
	ForeignKey foreign_key;
	ColumnValues reference; /* the child's side of the foreign key */

	/* In the parent.  The number of either may be InvalidAttrNumber. */
	IntegerColumn stored_partition;
	IntegerColumn key;
	RelatedKeyspace keyspace;

	/*
	 * In the child: the column of the foreign key, if any, from which the
	 * partition follows without reading the parent.  It refers either to the
	 * parent's stored partition or to its key.
	 */
	IntegerColumn deciding;
	bool deciding_is_key;

	/*
	 * A foreign key of (partition, key) can include the child's own partition
	 * column, which is NULL until we fill it.  This is that column, and its
	 * position in the foreign key.
	 */
	IntegerColumn own_partition;
	int own_partition_position;

	SPIPlanPtr plans[2]; /* for a parent in a given partition, and in any */
	ParentMemo *memo;	 /* of the partitions that were looked up */
};

bool
related_keyspace_locate(RelatedKeyspace *related, Oid role, int64 key, int64 *partition)
{
	return history_locate(
		handle_get(&related->handle, related->name, role, RIGHT_SEE, NoLock), key,
		partition);
}

static int
position_in(List *columns, AttrNumber column)
{
	for (int i = 0; i < list_length(columns); i++)
		if (list_nth_int(columns, i) == column)
			return i;
	return NO_POSITION;
}

/* Lives in the current memory context, for as long as the child is open. */
ParentLink *
parent_link_open(Relation child, const Attachment *attachment)
{
	ParentLink *link = palloc0(sizeof(ParentLink));
	Relation parent;
	ParentKeys keys;
	int deciding_position;

	link->child = child;
	link->owner = table_owner(attachment_root(attachment));
	link->parent = attachment->parent;
	foreign_key_find(&link->foreign_key, child, attachment);
	column_values_init(&link->reference, attachment->sources);
	link->memo = parent_memo_create(&link->reference, RelationGetDescr(child));

	parent = table_open(link->parent, AccessShareLock);
	keys = parent_keys_find(parent, &link->foreign_key);
	table_close(parent, NoLock);

	link->own_partition_position =
		position_in(attachment->sources, attachment->partition_column);
	if (link->own_partition_position != NO_POSITION)
	{
		integer_column_init(&link->own_partition, attachment->table,
							attachment->partition_column);
		keys.partition_column =
			link->foreign_key.parent_columns[link->own_partition_position];
	}

	if (keys.partition_column == InvalidAttrNumber && keys.keyspace == NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot tell the partition of a row of table \"%s\"",
				   get_rel_name(link->parent)),
			errdetail(
				"A parent needs one column that is attached or has skgen_next as its default, or a foreign key that refers to one."),
			errhint(
				"Call skgen_attach on the parent, or attach table \"%s\" with related_key and related_keyspace.",
				RelationGetRelationName(child)));
	if (keys.partition_column != InvalidAttrNumber)
		integer_column_init(&link->stored_partition, link->parent,
							keys.partition_column);
	if (keys.keyspace != NULL)
		integer_column_init(&link->key, link->parent, keys.key_column);
	link->keyspace.name = keys.keyspace;

	link->deciding_is_key = keys.partition_column == InvalidAttrNumber ||
							link->own_partition_position != NO_POSITION;
	deciding_position = foreign_key_position(
		&link->foreign_key,
		link->deciding_is_key ? keys.key_column : keys.partition_column);
	if (deciding_position != NO_POSITION)
		integer_column_init(&link->deciding, attachment->table,
							list_nth_int(attachment->sources, deciding_position));
	return link;
}

/* The keyspace of the parent's keys, or NULL. */
const char *
parent_link_keyspace(const ParentLink *link)
{
	return link->keyspace.name;
}

static Oid
reference_type(const ParentLink *link, int position)
{
	return get_atttype(RelationGetRelid(link->child),
					   list_nth_int(link->reference.columns, position));
}

static const char *
parent_column_sql(const ParentLink *link, AttrNumber column)
{
	return column == InvalidAttrNumber
			   ? "NULL"
			   : quote_identifier(get_attname(link->parent, column, false));
}

static char *
build_query(const ParentLink *link, bool any_partition)
{
	const char *joiner = " WHERE ";
	StringInfoData query;

	initStringInfo(&query);
	appendStringInfo(
		&query, "SELECT %s, %s FROM %s%s",
		parent_column_sql(link, link->stored_partition.number),
		parent_column_sql(link, link->key.number),
		get_rel_relkind(link->parent) == RELKIND_PARTITIONED_TABLE ? "" : "ONLY ",
		quote_qualified_identifier(get_namespace_name(get_rel_namespace(link->parent)),
								   get_rel_name(link->parent)));
	for (int i = 0; i < link->foreign_key.count; i++)
	{
		AttrNumber column = link->foreign_key.parent_columns[i];

		if (any_partition && i == link->own_partition_position)
			continue;
		appendStringInfoString(&query, joiner);
		generate_operator_clause(&query, parent_column_sql(link, column),
								 get_atttype(link->parent, column),
								 link->foreign_key.operators[i], psprintf("$%d", i + 1),
								 reference_type(link, i));
		joiner = " AND ";
	}
	return query.data;
}

static SPIPlanPtr
get_plan(const ParentLink *link, bool any_partition)
{
	Oid types[INDEX_MAX_KEYS];

	for (int i = 0; i < link->foreign_key.count; i++)
		types[i] = reference_type(link, i);
	return kept_plan(build_query(link, any_partition), link->foreign_key.count, types);
}

static int
errdetail_reference(const ParentLink *link, const char *predicate)
{
	StringInfoData names, values;

	initStringInfo(&names);
	initStringInfo(&values);
	for (int i = 0; i < link->foreign_key.count; i++)
	{
		const char *comma = names.len > 0 ? ", " : "";
		Oid output;
		bool is_varlena;

		if (link->reference.nulls[i])
			continue;
		getTypeOutputInfo(reference_type(link, i), &output, &is_varlena);
		appendStringInfo(
			&names, "%s%s", comma,
			column_name_of(link->child, list_nth_int(link->reference.columns, i)));
		appendStringInfo(&values, "%s%s", comma,
						 OidOutputFunctionCall(output, link->reference.values[i]));
	}
	return errdetail("Key (%s)=(%s) %s table \"%s\".", names.data, values.data,
					 predicate, get_rel_name(link->parent));
}

/* A stored partition is NULL in rows older than the attachment. */
static int64
partition_of_result(ParentLink *link)
{
	HeapTuple row = SPI_tuptable->vals[0];
	int64 partition;
	bool isnull;
	Datum value = SPI_getbinval(row, SPI_tuptable->tupdesc, 1, &isnull);

	if (!isnull)
		return integer_column_value(&link->stored_partition, value);

	value = SPI_getbinval(row, SPI_tuptable->tupdesc, 2, &isnull);
	if (isnull ||
		!related_keyspace_locate(&link->keyspace, link->owner,
								 integer_column_value(&link->key, value), &partition))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("parent of a new row of table \"%s\" is in no partition",
				   RelationGetRelationName(link->child)),
			errdetail_reference(
				link,
				"leads to a row with neither a stored partition nor a key of its keyspace, in"),
			errhint(
				"Store a partition for the parent, or supply the new row's key. A keyspace takes in keys from 1 only if created with minimum_value => 0."));
	return partition;
}

/* False if no parent has these values. */
static bool
look_up(ParentLink *link, Datum *values, bool any_partition, int64 *partition)
{
	char nulls[INDEX_MAX_KEYS];
	Oid caller;
	int security_context;
	int nest_level;
	bool found;

	memset(nulls, ' ', sizeof(nulls));
	if (any_partition)
		nulls[link->own_partition_position] = 'n';

	SPI_connect();
	GetUserIdAndSecContext(&caller, &security_context);
	SetUserIdAndSecContext(link->owner,
						   security_context | SECURITY_LOCAL_USERID_CHANGE |
							   SECURITY_RESTRICTED_OPERATION | SECURITY_NOFORCE_RLS);
	nest_level = NewGUCNestLevel();

	/*
	 * The query qualifies all its names, but a policy's functions may not, and
	 * must not run as the owner under the inserter's search_path.  Setting it is
	 * slow, so we do that only where there are policies.
	 */
	if (check_enable_rls(link->parent, InvalidOid, true) == RLS_ENABLED)
		set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET,
						  PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);

	if (link->plans[any_partition] == NULL)
		link->plans[any_partition] = get_plan(link, any_partition);

	/* Not read-only, so as to see a parent that this statement inserted. */
	SPI_execute_plan(link->plans[any_partition], values, nulls, false, 2);

	AtEOXact_GUC(false, nest_level);
	SetUserIdAndSecContext(caller, security_context);

	if (any_partition && SPI_processed > 1)
		ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
				errmsg("new row of table \"%s\" has more than one possible parent",
					   RelationGetRelationName(link->child)),
				errdetail_reference(link, "is in several partitions of"),
				errhint("Supply column \"%s\".",
						column_name_of(link->child, link->own_partition.number)));
	found = SPI_processed > 0;
	if (found)
		*partition = partition_of_result(link);
	SPI_finish();
	return found;
}

/* The partition that the foreign key's values point to, if they do. */
static bool
partition_from_reference(ParentLink *link, TupleTableSlot *row, int64 *partition)
{
	if (link->deciding.number == InvalidAttrNumber ||
		!integer_column_read(&link->deciding, row, partition))
		return false;
	return !link->deciding_is_key ||
		   related_keyspace_locate(&link->keyspace, link->owner, *partition, partition);
}

/*
 * The parent's index leads with the partition that we lack.  Try the partition
 * of its key first, which is wrong only for keys that came from elsewhere.
 */
static bool
look_up_in_any_partition(ParentLink *link, TupleTableSlot *row, int64 *partition)
{
	Datum values[INDEX_MAX_KEYS];
	int64 guess;

	memcpy(values, link->reference.values, link->foreign_key.count * sizeof(Datum));
	if (partition_from_reference(link, row, &guess))
	{
		values[link->own_partition_position] =
			integer_column_datum(&link->own_partition, link->child, guess);
		if (look_up(link, values, false, partition))
			return true;
	}
	return look_up(link, values, true, partition);
}

static void
require_reference(const ParentLink *link)
{
	for (int i = 0; i < link->foreign_key.count; i++)
	{
		AttrNumber column = list_nth_int(link->reference.columns, i);

		if (link->reference.nulls[i] &&
			(i != link->own_partition_position || link->foreign_key.count == 1))
			ereport(
				ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("new row of table \"%s\" has no parent",
					   RelationGetRelationName(link->child)),
				errdetail(
					"Column \"%s\" is null, and the row takes its partition from table \"%s\".",
					column_name_of(link->child, column), get_rel_name(link->parent)),
				errhint("Supply the parent, or the row's own key."),
				errtablecol(link->child, column));
	}
}

static int64
read_partition(ParentLink *link, TupleTableSlot *row)
{
	uint32 hash = parent_memo_hash(link->memo);
	const int64 *remembered = parent_memo_find(link->memo, hash);
	int64 partition;

	if (remembered != NULL)
		return *remembered;

	if (link->own_partition_position != NO_POSITION
			? !look_up_in_any_partition(link, row, &partition)
			: !look_up(link, link->reference.values, false, &partition))
		ereport(ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
				errmsg("parent of a new row of table \"%s\" does not exist",
					   RelationGetRelationName(link->child)),
				errdetail_reference(link, "is not present in"),
				errhint("Insert the parent first."),
				errtableconstraint(link->child,
								   get_constraint_name(link->foreign_key.oid)));
	parent_memo_add(link->memo, hash, partition);
	return partition;
}

int64
parent_partition(ParentLink *link, TupleTableSlot *row, const Layout *child_layout)
{
	int64 partition;
	KeyRange range;
	bool is_known;

	column_values_read(&link->reference, row);
	require_reference(link);

	if (link->own_partition_position != NO_POSITION)
		is_known = integer_column_read(&link->own_partition, row, &partition);
	else
	{
		/*
		 * If the child's keyspace lacks the partition, the likely cause is a
		 * parent that does not exist.  Look it up, so that the error says so.
		 */
		is_known = partition_from_reference(link, row, &partition) &&
				   layout_range(child_layout, partition, &range);
	}
	return is_known ? partition : read_partition(link, row);
}
