/*
 * parent_keys.c
 *		How a child table refers to its parent, and how the parent is keyed.
 *
 * Both are read from the catalogs for each statement, so the parent may be
 * attached afresh, or the foreign key replaced, without touching the child.
 */
#include "postgres.h"

#include "access/table.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "attach/parent_keys.h"
#include "columns/defaults.h"
#include "columns/lookup.h"

/* Fills in the key if the candidate is on exactly these columns, in any order. */
static bool
match_foreign_key(ForeignKey *key, const ForeignKeyCacheInfo *candidate, Relation child,
				  List *columns)
{
	ListCell *cell;

	if (candidate->nkeys != list_length(columns))
		return false;
	foreach (cell, columns)
	{
		AttrNumber column = column_in(candidate->conrelid, child, lfirst_int(cell));
		int i = 0;

		while (i < candidate->nkeys && candidate->conkey[i] != column)
			i++;
		if (i == candidate->nkeys)
			return false;
		key->parent_columns[foreach_current_index(cell)] = candidate->confkey[i];
		key->operators[foreach_current_index(cell)] = candidate->conpfeqop[i];
	}
	key->oid = candidate->conoid;
	key->count = candidate->nkeys;
	return true;
}

void
foreign_key_find(ForeignKey *key, Relation child, const Attachment *attachment)
{
	Relation root = table_open(attachment_root(attachment), AccessShareLock);

	/* A copy, as catalog lookups can flush the relcache's list. */
	List *candidates = copyObject(RelationGetFKeyList(root));
	ListCell *cell;

	table_close(root, NoLock);
	foreach (cell, candidates)
	{
		const ForeignKeyCacheInfo *candidate = lfirst(cell);

		if (candidate->confrelid == attachment->parent &&
			match_foreign_key(key, candidate, child, attachment->sources))
			return;
	}
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("table \"%s\" has lost the foreign key that it was attached by",
				   RelationGetRelationName(child)),
			errdetail("Column \"%s\" takes its partition from a row of table \"%s\".",
					  column_name_of(child, attachment->key_column),
					  get_rel_name(attachment->parent)),
			errhint("Add the foreign key again, or call skgen_detach."));
}

/* -1 if the foreign key does not refer to this column. */
int
foreign_key_position(const ForeignKey *key, AttrNumber parent_column)
{
	for (int i = 0; i < key->count; i++)
		if (key->parent_columns[i] == parent_column)
			return i;
	return -1;
}

/* The columns that get keys, from an attachment or from a default. */
static List *
keyed_columns(Relation table)
{
	List *attachments = attachment_list(RelationGetRelid(table));
	List *columns = NIL;
	ListCell *cell;

	foreach (cell, attachments)
	{
		const Attachment *attachment = lfirst(cell);
		ParentKeys *keys;

		if (attachment->strategy == STRATEGY_LINE_NUMBERS)
			continue;
		keys = palloc(sizeof(ParentKeys));
		*keys = (ParentKeys){attachment->partition_column, attachment->key_column,
							 attachment->keyspace};
		if (attachment->strategy == STRATEGY_PARTITION_FROM &&
			keys->partition_column == InvalidAttrNumber)
			keys->partition_column = linitial_int(attachment->sources);
		columns = lappend(columns, keys);
	}

	for (AttrNumber column = 1; column <= RelationGetNumberOfAttributes(table);
		 column++)
	{
		const char *keyspace = default_keyspace(table, column);
		ParentKeys *keys;

		if (keyspace == NULL)
			continue;
		keys = palloc(sizeof(ParentKeys));
		*keys = (ParentKeys){InvalidAttrNumber, column, keyspace};
		columns = lappend(columns, keys);
	}
	return columns;
}

/*
 * The keyed column that the foreign key refers to, or else the only one.  The
 * result is all zeroes if there is neither.
 */
ParentKeys
parent_keys_find(Relation parent, const ForeignKey *key)
{
	List *columns = keyed_columns(parent);
	ListCell *cell;

	foreach (cell, columns)
	{
		const ParentKeys *keys = lfirst(cell);

		if (list_length(columns) == 1 ||
			foreign_key_position(key, keys->key_column) >= 0)
			return *keys;
	}
	return (ParentKeys){0};
}
