/*
 * notes.c
 *		Does this database know all the numbers that a series has given?
 *
 * A scope with no row starts from the first number.  In a copy that has the user's
 * tables and not our rows, that would repeat every number, and skgen_number() cannot
 * look in those tables, since it does not know them.  So a series is trusted only
 * if nothing suggests such a copy, or once it has been numbered in this database.
 *
 * The evidence is kept as notes among the numbers, so that it travels with them:
 *
 *	begun			The run has notes, so a copy of it without any is incomplete.
 *	doubted			A subscription that lacked the numbers has been here.
 *	vouched in X	Someone in database X has set its scopes by hand since.
 *	numbered in X	Database X has given numbers.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_subscription_rel.h"
#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "relation_watch.h"
#include "series/notes.h"
#include "series/number_rows.h"

#define BEGUN "begun"
#define DOUBTED "doubted"
#define VOUCHED "vouched in "
#define NUMBERED "numbered in "

/* Not that of the empty scope, whose old rows would have to be passed. */
#define NOTES_HASH 1

#define REMEMBERED_RUNS 256

typedef struct Notes
{
	bool any;
	bool doubted;
	bool vouched_here;
	bool numbered_here;
	bool numbered;
} Notes;

/* Runs that were found to be numbered here, in this table. */
static int64 numbered_runs[REMEMBERED_RUNS];
static Oid remembered_table;

static void
on_relcache_invalidation(Datum arg, Oid table)
{
	if (OidIsValid(remembered_table) &&
		(!OidIsValid(table) || table == remembered_table))
	{
		memset(numbered_runs, 0, sizeof(numbered_runs));
		remembered_table = InvalidOid;
	}
}

void
notes_init(void)
{
	watch_relations(on_relcache_invalidation);
}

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

static NumberRow
note_row(const Keyspace *series, const char *note)
{
	NumberRow row = number_row_for(series, (Scope){"", 0});

	row.scope_hash = NOTES_HASH;
	row.last_number = 0;
	row.note = note;
	return row;
}

static void
add_note(const Keyspace *series, const char *note)
{
	NumberRow row = note_row(series, note);

	number_row_insert(&row);
	notes_announce_change();
}

static Notes
read_notes(const Keyspace *series, bool clear_doubts)
{
	NumberRow like = note_row(series, NULL);
	Notes notes = {0};
	CatalogScan scan;
	HeapTuple tuple;

	number_rows_scan(&scan, &like, PG_INT64_MIN,
					 clear_doubts ? RowExclusiveLock : AccessShareLock);
	while ((tuple = catalog_scan_visible(&scan, ForwardScanDirection)) != NULL)
	{
		const char *note = number_row_read(tuple, RelationGetDescr(scan.table)).note;

		if (note == NULL)
			continue;
		notes.any = true;
		notes.doubted |= strcmp(note, DOUBTED) == 0;
		notes.vouched_here |= strcmp(note, here(VOUCHED)) == 0;
		notes.numbered_here |= strcmp(note, here(NUMBERED)) == 0;
		notes.numbered |= strncmp(note, NUMBERED, strlen(NUMBERED)) == 0;
		if (clear_doubts && strcmp(note, DOUBTED) == 0)
			catalog_scan_delete(&scan, tuple);
	}
	catalog_scan_end(&scan);
	return notes;
}

/* Do subscriptions bring tables here, but not the two that make up a series? */
bool
subscriptions_lack_numbers(void)
{
	Oid numbers = catalog_relid(&numbers_table);
	Oid keyspaces = get_relname_relid("keyspaces", get_rel_namespace(numbers));
	Relation catalog = table_open(SubscriptionRelRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	bool any = false, has_numbers = false, has_keyspaces = false;
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_subscription_rel table = (Form_pg_subscription_rel) GETSTRUCT(tuple);
		bool copied = table->srsubstate == SUBREL_STATE_READY ||
					  table->srsubstate == SUBREL_STATE_SYNCDONE;

		any = true;
		has_numbers |= copied && table->srrelid == numbers;
		has_keyspaces |= copied && table->srrelid == keyspaces;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return any && !(has_numbers && has_keyspaces);
}

/* Why the series is not to be trusted, or NULL. */
static const char *
find_doubt(const Keyspace *series, Notes notes)
{
	if (notes.numbered_here || notes.vouched_here)
		return NULL;
	if (notes.doubted)
		return "This database has had a subscription that did not bring its numbers.";
	if (series->has_row && !notes.any)
		return "It was copied here without its rows of table skgen_catalog.numbers.";
	if (subscriptions_lack_numbers())
		return "This database has subscriptions, and they have not copied the tables skgen_catalog.keyspaces and skgen_catalog.numbers.";
	return NULL;
}

/* Call when the run's row in skgen_catalog.keyspaces is made here. */
void
notes_begin(const Keyspace *series)
{
	if (!read_notes(series, false).any)
		add_note(series, BEGUN);
}

/* Call before a number is given. */
void
notes_require_trust(const Keyspace *series)
{
	int64 *remembered = &numbered_runs[(uint64) series->run_id % REMEMBERED_RUNS];
	const char *doubt;
	Notes notes;

	if (*remembered == series->run_id)
		return;

	notes = read_notes(series, false);
	doubt = find_doubt(series, notes);
	if (doubt != NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(
				"series \"%s\" may have given numbers that this database does not know of",
				series->name),
			errdetail_internal("%s", doubt),
			errhint(
				"Copy those tables too. Or, in one transaction, move each scope past its numbers with skgen_advance_number(). If no other server has numbered the series, any one call of that will do."));

	if (!notes.numbered_here)
		add_note(series, here(NUMBERED));
	remembered_table = catalog_relid(&numbers_table);
	*remembered = series->run_id;
}

/*
 * Someone is setting the series' scopes by hand.  That ends a doubt, but does not
 * forestall one: a migration may advance a scope before the subscription is made.
 */
void
notes_vouch(const Keyspace *series)
{
	if (numbered_runs[(uint64) series->run_id % REMEMBERED_RUNS] == series->run_id ||
		find_doubt(series, read_notes(series, false)) == NULL)
		return;
	read_notes(series, true);
	add_note(series, here(VOUCHED));
}

/* Rows may have come here without the series' numbers, and the evidence is going. */
void
notes_doubt(const Keyspace *series)
{
	Notes notes = read_notes(series, false);

	if (!notes.doubted && !notes.numbered_here && !notes.vouched_here)
		add_note(series, DOUBTED);
}

bool
notes_show_numbering(const Keyspace *series)
{
	return read_notes(series, false).numbered;
}
