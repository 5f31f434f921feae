/*
 * key_columns.c
 *		Finds the columns that name a keyspace, through a per-backend index.
 *
 * The catalogs lead from a table to its keyspaces, but the way back goes through
 * every default and constraint that calls one of our functions.  So we go that
 * way once, and afterwards read again only the tables that have changed.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/rights.h"
#include "catalog/system_rows.h"
#include "columns/defaults.h"
#include "relation_watch.h"
#include "stored/key_columns.h"

/* With more changed tables than this, we start afresh. */
#define MAX_CHANGED 16384

typedef struct TableEntry
{
	Oid table;
	List *columns;
} TableEntry;

typedef struct KeyspaceEntry
{
	char name[NAMEDATALEN];
	List *columns; /* the same that the tables' entries point to */
} KeyspaceEntry;

static MemoryContext index_context;
static HTAB *by_table;
static HTAB *by_keyspace;

static bool is_sound;	 /* false after an error, or when too much has changed */
static bool is_complete; /* it has every table, not just those asked for */
static bool is_listening;
static Oid *changed; /* has room for MAX_CHANGED */
static int changed_count;

/* Copies of the rows of a catalog whose index starts with these one or two OIDs. */
static List *
catalog_rows(Oid catalog, Oid index, AttrNumber first_column, Oid first, Oid second)
{
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], first_column, BTEqualStrategyNumber, F_OIDEQ, first);
	ScanKeyInit(&keys[1], first_column + 1, BTEqualStrategyNumber, F_OIDEQ, second);
	return system_rows_where(catalog, index, OidIsValid(second) ? 2 : 1, keys, NULL);
}

/* Copies of the rows of pg_depend that refer to an object. */
List *
dependents_of(Oid catalog, Oid object)
{
	return catalog_rows(DependRelationId, DependReferenceIndexId,
						Anum_pg_depend_refclassid, catalog, object);
}

/* The element for a column and a keyspace, added to the list if it is new. */
static KeyColumn *
element_for(List **columns, Oid table, AttrNumber number, const char *keyspace)
{
	KeyColumn *column;
	ListCell *cell;

	foreach (cell, *columns)
	{
		column = lfirst(cell);
		if (column->number == number && strcmp(column->keyspace, keyspace) == 0)
			return column;
	}

	column = palloc0(sizeof(KeyColumn));
	column->table = table;
	column->number = number;
	column->type = get_atttype(table, number);
	strlcpy(column->keyspace, keyspace, NAMEDATALEN);

	/* No keyspace has a longer name, and the table may have been dropped. */
	if (strlen(keyspace) < NAMEDATALEN && OidIsValid(column->type))
	{
		column->type = getBaseType(column->type);
		*columns = lappend(*columns, column);
	}
	return column;
}

static Node *
default_expression(HeapTuple row)
{
	Relation catalog = table_open(AttrDefaultRelationId, AccessShareLock);
	bool isnull;
	char *expression = TextDatumGetCString(
		heap_getattr(row, Anum_pg_attrdef_adbin, RelationGetDescr(catalog), &isnull));

	table_close(catalog, AccessShareLock);
	return stringToNode(expression);
}

/* For a row of pg_attrdef; see keyspaces_named_in(). */
List *
keyspaces_named_by_default(Oid default_id)
{
	List *rows = catalog_rows(AttrDefaultRelationId, AttrDefaultOidIndexId,
							  Anum_pg_attrdef_oid, default_id, InvalidOid);

	return rows != NIL ? keyspaces_named_in(default_expression(linitial(rows))) : NIL;
}

static void
read_defaults(Oid table, List **columns)
{
	List *rows = catalog_rows(AttrDefaultRelationId, AttrDefaultIndexId,
							  Anum_pg_attrdef_adrelid, table, InvalidOid);
	ListCell *cell;

	foreach (cell, rows)
	{
		Form_pg_attrdef form = (Form_pg_attrdef) GETSTRUCT((HeapTuple) lfirst(cell));
		Node *expression = default_expression(lfirst(cell));
		List *names = keyspaces_named_in(expression);
		const char *drawn = names != NIL ? keyspace_drawn_by(expression) : NULL;
		ListCell *name;

		foreach (name, names)
			element_for(columns, table, form->adnum, strVal(lfirst(name)))
				->named_by_default = form->oid;
		if (drawn != NULL)
			element_for(columns, table, form->adnum, drawn)->draws = true;
	}
}

static void
read_domain_defaults(Oid table, List **columns)
{
	List *rows = catalog_rows(AttributeRelationId, AttributeRelidNumIndexId,
							  Anum_pg_attribute_attrelid, table, InvalidOid);
	ListCell *cell;

	foreach (cell, rows)
	{
		Form_pg_attribute form =
			(Form_pg_attribute) GETSTRUCT((HeapTuple) lfirst(cell));
		const char *drawn;

		if (form->atttypid < FirstNormalObjectId || form->atthasdef ||
			get_typtype(form->atttypid) != TYPTYPE_DOMAIN)
			continue;
		drawn = keyspace_drawn_by(get_typdefault(form->atttypid));
		if (drawn != NULL)
			element_for(columns, table, form->attnum, drawn)->draws = true;
	}
}

static void
read_checks(Oid table, List **columns)
{
	List *rows = catalog_rows(ConstraintRelationId, ConstraintRelidTypidNameIndexId,
							  Anum_pg_constraint_conrelid, table, InvalidOid);
	ListCell *cell;

	foreach (cell, rows)
	{
		HeapTuple row = lfirst(cell);
		Form_pg_constraint form = (Form_pg_constraint) GETSTRUCT(row);
		KeyColumn *column;
		KeyCheck check;

		if (!key_check_from_row(row, &check))
			continue;
		column = element_for(columns, table, check.column, check.keyspace);
		if (column->check != KEY_CHECK_ADOPTED)
		{
			column->check = check.kind;
			column->constraint = form->oid;
			strlcpy(column->constraint_name, NameStr(form->conname), NAMEDATALEN);
		}
	}
}

static List *
copy_columns(const List *columns)
{
	List *copies = NIL;
	ListCell *cell;

	foreach (cell, columns)
		copies = lappend(
			copies, memcpy(palloc(sizeof(KeyColumn)), lfirst(cell), sizeof(KeyColumn)));
	return copies;
}

static void
forget_table(Oid table)
{
	TableEntry *entry = hash_search(by_table, &table, HASH_FIND, NULL);
	ListCell *cell;

	if (entry == NULL)
		return;
	foreach (cell, entry->columns)
	{
		KeyColumn *column = lfirst(cell);
		KeyspaceEntry *users =
			hash_search(by_keyspace, column->keyspace, HASH_FIND, NULL);

		users->columns = list_delete_ptr(users->columns, column);
		if (users->columns == NIL)
			hash_search(by_keyspace, column->keyspace, HASH_REMOVE, NULL);
	}
	list_free_deep(entry->columns);
	hash_search(by_table, &table, HASH_REMOVE, NULL);
}

static void
enter_table(Oid table, const List *columns)
{
	TableEntry *entry = hash_search(by_table, &table, HASH_ENTER, NULL);
	ListCell *cell;

	entry->columns = copy_columns(columns);
	foreach (cell, entry->columns)
	{
		KeyColumn *column = lfirst(cell);
		bool found;
		KeyspaceEntry *users =
			hash_search(by_keyspace, column->keyspace, HASH_ENTER, &found);

		users->columns = lappend(found ? users->columns : NIL, column);
	}
}

/* Read a table's columns, unless the index has them. */
static void
load_table(Oid table)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch;
	List *columns = NIL;

	if (hash_search(by_table, &table, HASH_FIND, NULL) != NULL)
		return;

	scratch =
		AllocSetContextCreate(caller, "skgen key columns", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(scratch);
	read_defaults(table, &columns);
	read_domain_defaults(table, &columns);
	read_checks(table, &columns);

	MemoryContextSwitchTo(index_context);
	if (columns != NIL)
		enter_table(table, columns);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/* The relations that have a column of this very type. */
List *
tables_using_domain(Oid domain)
{
	List *dependents = dependents_of(TypeRelationId, domain);
	List *tables = NIL;
	ListCell *cell;

	foreach (cell, dependents)
	{
		Form_pg_depend user = (Form_pg_depend) GETSTRUCT((HeapTuple) lfirst(cell));

		if (user->classid == RelationRelationId)
			tables = lappend_oid(tables, user->objid);
	}
	return tables;
}

/* The tables that a row of pg_depend concerns, if it is for a default or a check. */
static List *
tables_of_caller(Form_pg_depend caller)
{
	HeapTuple row;

	switch (caller->classid)
	{
		case AttrDefaultRelationId:
			return list_make1_oid(GetAttrDefaultColumnAddress(caller->objid).objectId);
		case TypeRelationId:
			return tables_using_domain(caller->objid);
		case ConstraintRelationId:
			row = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(caller->objid));
			return HeapTupleIsValid(row)
					   ? list_make1_oid(((Form_pg_constraint) GETSTRUCT(row))->conrelid)
					   : NIL;
		default:
			return NIL;
	}
}

static void
load_callers_of(Oid function)
{
	List *callers = dependents_of(ProcedureRelationId, function);
	ListCell *cell;

	foreach (cell, callers)
	{
		List *tables =
			tables_of_caller((Form_pg_depend) GETSTRUCT((HeapTuple) lfirst(cell)));
		ListCell *table;

		CHECK_FOR_INTERRUPTS();
		foreach (table, tables)
			if (OidIsValid(lfirst_oid(table)))
				load_table(lfirst_oid(table));
	}
	list_free_deep(callers);
}

static void
load_all_tables(void)
{
	Oid extension = get_extension_oid("skgen", true);
	List *members =
		OidIsValid(extension) ? dependents_of(ExtensionRelationId, extension) : NIL;
	ListCell *cell;

	foreach (cell, members)
	{
		Form_pg_depend member = (Form_pg_depend) GETSTRUCT((HeapTuple) lfirst(cell));

		if (member->classid == ProcedureRelationId)
			load_callers_of(member->objid);
	}
	list_free_deep(members);
}

static void
on_relcache_invalidation(Datum arg, Oid table)
{
	if (!OidIsValid(table))
		changed_count = MAX_CHANGED;
	else if (table >= FirstNormalObjectId && changed_count < MAX_CHANGED &&
			 (changed_count == 0 || changed[changed_count - 1] != table))
		changed[changed_count++] = table;
}

static void
start_afresh(void)
{
	HASHCTL tables = {.keysize = sizeof(Oid), .entrysize = sizeof(TableEntry)};
	HASHCTL keyspaces = {.keysize = NAMEDATALEN, .entrysize = sizeof(KeyspaceEntry)};

	is_sound = is_complete = false;
	changed_count = 0;
	if (!is_listening)
	{
		index_context = AllocSetContextCreate(CacheMemoryContext, "skgen key columns",
											  ALLOCSET_SMALL_SIZES);
		changed = MemoryContextAlloc(CacheMemoryContext, MAX_CHANGED * sizeof(Oid));
		watch_relations(on_relcache_invalidation);
		is_listening = true;
	}

	MemoryContextReset(index_context);
	tables.hcxt = keyspaces.hcxt = index_context;
	by_table = hash_create("skgen key columns by table", 16, &tables,
						   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	by_keyspace = hash_create("skgen key columns by keyspace", 16, &keyspaces,
							  HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
}

/*
 * Bring the index up to date for one table, or for all if it is InvalidOid.
 * Invalidations that arrive meanwhile wait for the next call.
 */
static void
refresh(Oid wanted)
{
	if (!is_sound || changed_count == MAX_CHANGED)
		start_afresh();
	is_sound = false;

	while (changed_count > 0 && changed_count < MAX_CHANGED)
	{
		Oid table = changed[--changed_count];

		forget_table(table);
		if (is_complete)
			load_table(table);
	}
	if (changed_count > 0)
		start_afresh();

	if (!is_complete && OidIsValid(wanted))
		load_table(wanted);
	else if (!is_complete)
	{
		load_all_tables();
		is_complete = true;
	}
	is_sound = true;
}

List *
key_columns_of_table(Oid table)
{
	const TableEntry *entry;

	if (!OidIsValid(table))
		return NIL;
	refresh(table);
	entry = hash_search(by_table, &table, HASH_FIND, NULL);
	return entry != NULL ? copy_columns(entry->columns) : NIL;
}

static const List *
columns_naming(const char *keyspace)
{
	const KeyspaceEntry *entry;

	if (strlen(keyspace) >= NAMEDATALEN)
		return NIL;
	refresh(InvalidOid);
	entry = hash_search(by_keyspace, keyspace, HASH_FIND, NULL);
	return entry != NULL ? entry->columns : NIL;
}

List *
key_columns_of_keyspace(const char *keyspace)
{
	return copy_columns(columns_naming(keyspace));
}

bool
key_columns_exist(const char *keyspace)
{
	return columns_naming(keyspace) != NIL;
}

List *
key_columns_all(void)
{
	const TableEntry *entry;
	List *columns = NIL;
	HASH_SEQ_STATUS scan;

	refresh(InvalidOid);
	hash_seq_init(&scan, by_table);
	while ((entry = hash_seq_search(&scan)) != NULL)
		columns = list_concat(columns, copy_columns(entry->columns));
	return columns;
}

/* The tables that it is a partition of, or inherits from directly. */
List *
table_parents(Oid table)
{
	List *rows = catalog_rows(InheritsRelationId, InheritsRelidSeqnoIndexId,
							  Anum_pg_inherits_inhrelid, table, InvalidOid);
	List *parents = NIL;
	ListCell *cell;

	foreach (cell, rows)
		parents = lappend_oid(
			parents,
			((Form_pg_inherits) GETSTRUCT((HeapTuple) lfirst(cell)))->inhparent);
	return parents;
}

/*
 * Anyone can name any keyspace in a table of their own.  So a column counts only
 * if its table's owner may draw, or that of a parent that names the keyspace too.
 */
bool
key_column_owner_may_draw(const KeyColumn *column, const Keyspace *keyspace)
{
	Oid owner = table_owner_if_exists(column->table);
	List *parents;
	ListCell *parent;

	if (OidIsValid(owner) && rights_held(keyspace, owner, RIGHT_DRAW))
		return true;

	check_stack_depth();
	parents = table_parents(column->table);
	foreach (parent, parents)
	{
		List *columns = key_columns_of_table(lfirst_oid(parent));
		ListCell *cell;

		foreach (cell, columns)
		{
			const KeyColumn *above = lfirst(cell);

			if (strcmp(above->keyspace, column->keyspace) == 0 &&
				above->number ==
					get_attnum(above->table,
							   get_attname(column->table, column->number, false)) &&
				key_column_owner_may_draw(above, keyspace))
				return true;
		}
	}
	return false;
}

/*
 * The columns whose keys a draw must avoid.  Often only the inserters have been
 * granted a keyspace, so a table that the drawing transaction writes counts too.
 */
List *
key_columns_to_probe(const Keyspace *keyspace)
{
	List *columns = key_columns_of_keyspace(keyspace->name);
	ListCell *cell;

	foreach (cell, columns)
	{
		KeyColumn *column = lfirst(cell);

		if (!key_column_holds_keys(column) ||
			!(key_column_owner_may_draw(column, keyspace) ||
			  CheckRelationOidLockedByMe(column->table, RowExclusiveLock, false)))
		{
			pfree(column);
			columns = foreach_delete_current(columns, cell);
		}
	}
	return columns;
}
