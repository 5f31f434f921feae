/*
 * gather.c
 *		Sorts the database's key columns by the keyspace that they name.
 *
 * Each catalog is read once.  No lock is kept, since there may be more tables than
 * the lock table holds, so any of them can vanish at any time.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_constraint.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/rights.h"
#include "catalog/system_rows.h"
#include "check/subject.h"
#include "columns/defaults.h"
#include "integers.h"

/* It has no padding.  A foreign key's target leaves the keyspace empty. */
typedef struct ColumnKey
{
	Oid table;
	int32 number;
	char keyspace[NAMEDATALEN];
} ColumnKey;

typedef struct Entry
{
	ColumnKey key;
	void *value;
} Entry;

typedef struct Gathering
{
	HTAB *subjects;	 /* by keyspace alone */
	HTAB *columns;	 /* by all three */
	HTAB *referrers; /* by table and number: a List of Place */
	List *result;
} Gathering;

static HTAB *
create_index(void)
{
	HASHCTL shape = {.keysize = sizeof(ColumnKey),
					 .entrysize = sizeof(Entry),
					 .hcxt = CurrentMemoryContext};

	return hash_create("skgen check", 64, &shape,
					   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

/* Where an index keeps the value for a key.  It starts out NULL. */
static void **
slot_for(HTAB *index, Oid table, AttrNumber number, const char *keyspace)
{
	ColumnKey key = {table, number, {0}};
	bool found;
	Entry *entry;

	strlcpy(key.keyspace, keyspace, NAMEDATALEN);
	entry = hash_search(index, &key, HASH_ENTER, &found);
	if (!found)
		entry->value = NULL;
	return &entry->value;
}

static int32
typmod_of(Oid table, AttrNumber number)
{
	HeapTuple row = SearchSysCacheCopyAttNum(table, number);

	return HeapTupleIsValid(row) ? ((Form_pg_attribute) GETSTRUCT(row))->atttypmod : -1;
}

/* False if the column is gone, or is another session's. */
bool
place_find(Place *place, Oid table, AttrNumber number)
{
	Oid schema = get_rel_namespace(table);
	const char *schema_name = get_namespace_name(schema);
	const char *table_name = get_rel_name(table);

	*place = (Place){.table = table,
					 .number = number,
					 .name = get_attname(table, number, true),
					 .type = get_atttype(table, number),
					 .typmod = typmod_of(table, number),
					 .schema = schema,
					 .owner = table_owner_if_exists(table)};
	if (schema_name == NULL || table_name == NULL || place->name == NULL ||
		!OidIsValid(place->type) || !OidIsValid(place->owner) ||
		isOtherTempNamespace(schema))
		return false;
	place->table_name = quote_qualified_identifier(schema_name, table_name);
	return true;
}

static void
gather_referrers(Gathering *gathering)
{
	Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	HeapTuple row;

	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		Form_pg_constraint form = (Form_pg_constraint) GETSTRUCT(row);
		AttrNumber from[INDEX_MAX_KEYS];
		AttrNumber to[INDEX_MAX_KEYS];
		int count;

		if (form->contype != CONSTRAINT_FOREIGN || OidIsValid(form->conparentid))
			continue;
		DeconstructFkConstraintRow(row, &count, from, to, NULL, NULL, NULL, NULL, NULL);
		for (int i = 0; i < count; i++)
		{
			void **places = slot_for(gathering->referrers, form->confrelid, to[i], "");
			Place *place = palloc(sizeof(Place));

			if (place_find(place, form->conrelid, from[i]))
				*places = lappend(*places, place);
		}
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

static Subject *
subject_named(Gathering *gathering, const char *name)
{
	Subject **subject = (Subject **) slot_for(gathering->subjects, InvalidOid, 0, name);

	if (*subject == NULL)
	{
		*subject = palloc0(sizeof(Subject));
		(*subject)->name = pstrdup(name);
		gathering->result = lappend(gathering->result, *subject);
	}
	return *subject;
}

/* Nothing is evaluated, since that would run the table owner's code. */
static bool
is_integer_literal(Node *node, int64 *value)
{
	const Const *literal = (const Const *) strip_implicit_coercions(node);

	if (!IsA(literal, Const) || literal->constisnull ||
		!is_integer_type(literal->consttype))
		return false;
	*value = integer_from_datum(literal->constvalue, literal->consttype);
	return true;
}

/* Set a column's use from the first call in its default that takes something. */
static bool
find_use(Node *node, void *context)
{
	Column *column = context;
	const FuncExpr *call = (const FuncExpr *) node;
	const char *keyspace;
	const char *function;

	if (node == NULL || !IsA(node, FuncExpr) ||
		(keyspace = literal_first_argument(call)) == NULL ||
		strcmp(keyspace, column->key.keyspace) != 0 ||
		(function = get_func_name(call->funcid)) == NULL)
		return expression_tree_walker(node, find_use, context);

	if (strcmp(function, "skgen_number") == 0)
		column->use = USE_NUMBERS;
	else if (strncmp(function, "skgen_next", strlen("skgen_next")) != 0)
		return expression_tree_walker(node, find_use, context);
	else if (list_length(call->args) == 1)
		column->use = USE_IN_TURN;
	else if (is_integer_literal(lsecond(call->args), &column->partition))
		column->use = USE_ONE_PARTITION;
	else
		column->use = USE_ANY_PARTITION;
	return true;
}

static void
read_default(Column *column)
{
	Relation table = try_relation_open(column->place.table, AccessShareLock);

	if (table == NULL)
		return;
	if (!TupleDescAttr(RelationGetDescr(table), column->place.number - 1)->attisdropped)
		find_use(build_column_default(table, column->place.number), column);
	relation_close(table, AccessShareLock);
}

/* The same column of a parent table, if that names the keyspace too; else NULL. */
static const KeyColumn *
column_above(const KeyColumn *key, const Place *place)
{
	List *parents = table_parents(key->table);
	ListCell *parent;

	foreach (parent, parents)
	{
		List *columns = key_columns_of_table(lfirst_oid(parent));
		ListCell *cell;

		foreach (cell, columns)
		{
			const KeyColumn *above = lfirst(cell);

			if (strcmp(above->keyspace, key->keyspace) == 0 &&
				above->number == get_attnum(above->table, place->name))
				return above;
		}
	}
	return NULL;
}

/* The Column that stands for a KeyColumn, or NULL if that is gone. */
static Column *
column_for(Gathering *gathering, const KeyColumn *key)
{
	Column **column = (Column **) slot_for(gathering->columns, key->table, key->number,
										   key->keyspace);
	const KeyColumn *above;
	Place place;

	CHECK_FOR_INTERRUPTS();
	check_stack_depth();
	if (*column != NULL || !place_find(&place, key->table, key->number))
		return *column;

	above = column_above(key, &place);
	if (above != NULL)
		*column = column_for(gathering, above);
	if (*column == NULL)
	{
		Subject *subject = subject_named(gathering, key->keyspace);

		*column = palloc(sizeof(Column));
		**column = (Column){.place = place, .key = *key};
		read_default(*column);
		subject->columns = lappend(subject->columns, *column);
	}
	(*column)->members = lappend((*column)->members, unconstify(KeyColumn *, key));
	(*column)->referrers =
		list_concat((*column)->referrers,
					*slot_for(gathering->referrers, key->table, key->number, ""));
	return *column;
}

/* An attachment need not have a key check: line numbers never do. */
static void
add_attachment(Gathering *gathering, const Attachment *attachment, const char *keyspace,
			   Use use)
{
	KeyColumn *key = palloc0(sizeof(KeyColumn));
	Column *column;

	key->table = attachment->table;
	key->number = attachment->key_column;
	key->type = get_atttype(key->table, key->number);
	if (keyspace == NULL || !OidIsValid(key->type))
		return;
	key->type = getBaseType(key->type);
	strlcpy(key->keyspace, keyspace, NAMEDATALEN);

	column = column_for(gathering, key);
	if (column != NULL && column->attachment == NULL)
	{
		column->attachment = attachment;
		column->use = use;
	}
}

static void
gather_attachments(Gathering *gathering)
{
	List *attachments = attachment_list(InvalidOid);
	ListCell *cell;

	foreach (cell, attachments)
	{
		const Attachment *attachment = lfirst(cell);

		if (OidIsValid(attachment->cloned_from))
			continue;
		add_attachment(gathering, attachment, attachment->keyspace,
					   attachment->strategy == STRATEGY_LINE_NUMBERS ? USE_NUMBERS
					   : attachment->strategy == STRATEGY_ROUND_ROBIN
						   ? USE_IN_TURN
						   : USE_ANY_PARTITION);
		add_attachment(gathering, attachment, attachment->related_keyspace,
					   USE_LOOKS_UP);
	}
}

/* Each keyspace that the caller may see, and each name that a column uses. */
List *
subjects_list(void)
{
	Gathering gathering = {create_index(), create_index(), create_index(), NIL};
	List *keyspaces = rights_visible_keyspaces(NULL);
	List *columns = key_columns_all();
	ListCell *cell;

	foreach (cell, keyspaces)
		subject_named(&gathering, ((const Keyspace *) lfirst(cell))->name);
	gather_referrers(&gathering);
	foreach (cell, columns)
		column_for(&gathering, lfirst(cell));
	gather_attachments(&gathering);
	return gathering.result;
}
