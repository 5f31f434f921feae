/*
 * notes.c
 *		What a series records of where it has been, for trust.c to judge.
 *
 * Notes are rows among the numbers, so that they travel with them.  One that is
 * about a single database ends in that database's name.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/namespace.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "series/notes.h"
#include "series/number_rows.h"

#define BEGUN "begun"
#define NUMBERED "numbered in "
#define OWN "own in "
#define NAMESAKE "namesake"
#define CLEARED "cleared in " /* last_number has the subscription */
#define LEFT "left"			  /* scope has each table's schema and name */

/* Not that of the empty scope, whose old rows would have to be passed. */
#define NOTES_HASH 1

/* Has every backend read the notes again; this one also after a rollback. */
void
notes_announce_change(void)
{
	CacheInvalidateRelcacheByRelid(catalog_relid(&numbers_table));
	CommandCounterIncrement();
}

/* A standby has the same name as its primary, and the same rows. */
static char *
here(const char *verb)
{
	return psprintf("%s" UINT64_FORMAT "/%u", verb, GetSystemIdentifier(),
					MyDatabaseId);
}

static void
add_row(const Keyspace *series, const char *note, int64 number, Scope scope)
{
	NumberRow row = {.run_id = series->run_id,
					 .scope_hash = NOTES_HASH,
					 .last_number = number,
					 .keyspace = series->name,
					 .scope = scope,
					 .note = note};

	number_row_insert(&row);
	notes_announce_change();
}

void
notes_add(const Keyspace *series, NoteKind kind)
{
	const char *texts[] = {[NOTE_BEGUN] = BEGUN,
						   [NOTE_NUMBERED] = here(NUMBERED),
						   [NOTE_OWN] = here(OWN),
						   [NOTE_NAMESAKE] = NAMESAKE};

	add_row(series, texts[kind], 0, (Scope){"", 0});
}

void
notes_add_cleared(const Keyspace *series, Oid subscription)
{
	add_row(series, here(CLEARED), subscription, (Scope){"", 0});
}

static void
append_part(StringInfo parts, const char *name)
{
	appendBinaryStringInfo(parts, name, (int) strlen(name) + 1);
}

/* By name, so that the note still holds in a restored dump. */
void
notes_add_left(const Keyspace *series, List *tables)
{
	StringInfoData parts;
	ListCell *cell;

	initStringInfo(&parts);
	foreach (cell, tables)
	{
		const char *name = get_rel_name(lfirst_oid(cell));
		const char *schema = get_namespace_name(get_rel_namespace(lfirst_oid(cell)));

		if (name != NULL && schema != NULL)
		{
			append_part(&parts, schema);
			append_part(&parts, name);
		}
	}
	add_row(series, LEFT, 0, scope_of(&parts));
	pfree(parts.data);
}

/* Those of a LEFT note that are still there. */
static List *
tables_named(Scope names)
{
	const char *schema, *name = NULL;
	List *tables = NIL;

	while ((schema = scope_next_part(names, name)) != NULL &&
		   (name = scope_next_part(names, schema)) != NULL)
	{
		Oid table = get_relname_relid(name, get_namespace_oid(schema, true));

		if (OidIsValid(table))
			tables = lappend_oid(tables, table);
	}
	return tables;
}

static void
begin_scan(CatalogScan *scan, const Keyspace *series, LOCKMODE mode)
{
	NumberRow like = {.run_id = series->run_id, .scope_hash = NOTES_HASH};

	number_rows_scan(scan, &like, PG_INT64_MIN, mode);
}

static HeapTuple
next_note(CatalogScan *scan, NumberRow *row)
{
	HeapTuple tuple;

	while ((tuple = catalog_scan_visible(scan, ForwardScanDirection)) != NULL)
	{
		*row = number_row_read(tuple, RelationGetDescr(scan->table));
		if (row->note != NULL)
			break;
	}
	return tuple;
}

Notes
notes_read(const Keyspace *series)
{
	Notes notes = {0};
	CatalogScan scan;
	NumberRow row;

	begin_scan(&scan, series, AccessShareLock);
	while (next_note(&scan, &row) != NULL)
	{
		notes.any = true;
		notes.numbered |= strncmp(row.note, NUMBERED, strlen(NUMBERED)) == 0;
		notes.numbered_here |= strcmp(row.note, here(NUMBERED)) == 0;
		notes.is_own |= strcmp(row.note, here(OWN)) == 0;
		notes.has_namesake |= strcmp(row.note, NAMESAKE) == 0;
		if (strcmp(row.note, here(CLEARED)) == 0)
			notes.cleared_subscriptions =
				lappend_oid(notes.cleared_subscriptions, (Oid) row.last_number);
		if (strcmp(row.note, LEFT) == 0)
			notes.left_tables = list_concat(notes.left_tables, tables_named(row.scope));
	}
	catalog_scan_end(&scan);
	return notes;
}

void
notes_delete_doubts(const Keyspace *series)
{
	CatalogScan scan;
	HeapTuple tuple;
	NumberRow row;

	begin_scan(&scan, series, RowExclusiveLock);
	while ((tuple = next_note(&scan, &row)) != NULL)
		if (strcmp(row.note, NAMESAKE) == 0 || strcmp(row.note, LEFT) == 0)
			catalog_scan_delete(&scan, tuple);
	catalog_scan_end(&scan);
	notes_announce_change();
}

/* Call when the run's row in skgen_catalog.keyspaces is made here. */
void
notes_begin(const Keyspace *series)
{
	if (!notes_read(series).any)
		notes_add(series, NOTE_BEGUN);
}
