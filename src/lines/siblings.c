/*
 * siblings.c
 *		The tables that may hold other lines of a new row's parent.
 *
 * Usually that is the row's own table.  Partitions share their parents unless
 * the parent columns decide the partition.  So do the tables of an inheritance
 * tree that are attached alike, as when an extension copies a table's triggers
 * onto the children that hold its rows.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/namespace.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "citus/citus.h"
#include "columns/lookup.h"
#include "lines/siblings.h"

/* Are the table's rows routed by parent columns alone? */
static bool
keeps_siblings_together(Oid partitioned, Relation table, List *parent_columns)
{
	Relation above = table_open(partitioned, AccessShareLock);
	PartitionKey key = RelationGetPartitionKey(above);
	bool together = true;

	for (int i = 0; i < key->partnatts && together; i++)
		together = key->partattrs[i] != InvalidAttrNumber &&
				   list_member_int(parent_columns, column_in(RelationGetRelid(table),
															 above, key->partattrs[i]));
	table_close(above, NoLock);
	return together;
}

/* The partition itself, or the lowest table above it that has all siblings. */
Oid
siblings_holder(Relation partition, Oid root, List *parent_columns)
{
	Oid holder = RelationGetRelid(partition);

	for (Oid level = holder; level != root;)
	{
		level = get_partition_parent(level, true);
		if (!keeps_siblings_together(level, partition, parent_columns))
			holder = level;
	}
	return holder;
}

/* Does a relative by inheritance number the same column by the same parent? */
static bool
is_attached_alike(const Siblings *siblings, Oid relative)
{
	AttrNumber number =
		column_in(relative, siblings->table, siblings->attachment->key_column);
	List *parent_columns = NIL;
	ListCell *cell;

	if (isOtherTempNamespace(get_rel_namespace(relative)))
		return false;
	foreach (cell, siblings->attachment->sources)
		parent_columns = lappend_int(
			parent_columns, column_in(relative, siblings->table, lfirst_int(cell)));

	foreach (cell, attachment_list(relative))
	{
		const Attachment *theirs = lfirst(cell);

		if (theirs->strategy == STRATEGY_LINE_NUMBERS && theirs->key_column == number &&
			equal(theirs->sources, parent_columns))
			return true;
	}
	return false;
}

static Oid
inheritance_root(const Siblings *siblings)
{
	Oid root = RelationGetRelid(siblings->table);

	for (Oid level = root; has_superclass(level);)
	{
		level = get_partition_parent(level, true);
		if (is_attached_alike(siblings, level))
			root = level;
	}
	return root;
}

/* What is kept lives in the current memory context. */
void
siblings_init(Siblings *siblings, const Attachment *attachment, Relation table)
{
	*siblings = (Siblings){
		.attachment = attachment, .table = table, .context = CurrentMemoryContext};

	if (table->rd_rel->relispartition)
	{
		siblings->root = attachment_root(attachment);
		siblings->holder = siblings_holder(table, siblings->root, attachment->sources);
	}
	else
		siblings->root = siblings->holder = inheritance_root(siblings);
	siblings->is_alone =
		siblings->holder == RelationGetRelid(table) && !table->rd_rel->relhassubclass;
}

/* Only the heap tells us of rows that open transactions are adding. */
void
siblings_require_local(Oid table)
{
	Relation relation = table_open(table, AccessShareLock);

	citus_require_whole_table(table, "number the lines of");
	if (relation->rd_tableam != GetHeapamTableAmRoutine())
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot number the lines of table \"%s\"", get_rel_name(table)),
			errdetail(
				"Its rows are not in this server's heap, where a parent's last line is looked for."),
			errhint(
				"Use skgen_number with a series instead of attached line numbers."));
	table_close(relation, NoLock);
}

static LineIndex *
require_index(const Siblings *siblings, Oid table)
{
	LineIndex *index;

	siblings_require_local(table);
	index = line_index_find(table, siblings->table, siblings->attachment);
	if (index == NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("table \"%s\" has no index for its line numbers",
				   get_rel_name(table)),
			errdetail(
				"Numbering needs a B-tree index that starts with the parent columns and goes on with column \"%s\".",
				column_name_of(siblings->table, siblings->attachment->key_column)),
			errhint("Create the index, or call skgen_detach."));
	return index;
}

static bool
holds_siblings(const Siblings *siblings, Oid table)
{
	if (siblings->table->rd_rel->relispartition)
		return get_rel_relkind(table) != RELKIND_PARTITIONED_TABLE;
	return is_attached_alike(siblings, table);
}

/* Descendants are listed at each call, as one can be added at any moment. */
List *
siblings_indexes(Siblings *siblings)
{
	MemoryContext caller;
	List *descendants;
	ListCell *cell;

	if (siblings->is_alone && siblings->indexes != NIL)
		return siblings->indexes;

	descendants = siblings->is_alone
					  ? list_make1_oid(siblings->holder)
					  : find_all_inheritors(siblings->holder, AccessShareLock, NULL);
	if (equal(descendants, siblings->descendants))
		return siblings->indexes;

	/* The table itself is not listed while it is being detached concurrently. */
	caller = MemoryContextSwitchTo(siblings->context);
	siblings->descendants = list_copy(descendants);
	siblings->own_index = require_index(siblings, RelationGetRelid(siblings->table));
	siblings->indexes = list_make1(siblings->own_index);
	foreach (cell, descendants)
		if (lfirst_oid(cell) != RelationGetRelid(siblings->table) &&
			holds_siblings(siblings, lfirst_oid(cell)))
			siblings->indexes =
				lappend(siblings->indexes, require_index(siblings, lfirst_oid(cell)));
	MemoryContextSwitchTo(caller);
	return siblings->indexes;
}

int64
line_number_after(const Siblings *siblings, int64 highest)
{
	AttrNumber column = siblings->attachment->key_column;

	if (unlikely(highest == PG_INT64_MAX))
		ereport(
			ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg(
				"column \"%s\" of table \"%s\" has no line number left for this parent",
				column_name_of(siblings->table, column),
				RelationGetRelationName(siblings->table)),
			errhint("Give the parent's last line a lower number."),
			errtablecol(siblings->table, column));
	return highest + 1;
}
