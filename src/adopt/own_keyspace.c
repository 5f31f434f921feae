/*
 * own_keyspace.c
 *		The keyspace that an adopted column brings with it.
 *
 * It comes with the first key check that names it, follows its tables' width and
 * owner, and goes with its last user.  So skgen_adopt needs only ordinary DDL, and
 * whatever copies that DDL gets a working table.
 *
 * A restore is different, since its own statements may speak for the keyspace.
 * We cannot tell whether they will, so a keyspace that we make during one is
 * provisional: it gives way to a declaration of its name.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/snapmgr.h"

#include "adopt/carried_settings.h"
#include "adopt/own_keyspace.h"
#include "catalog/declaration.h"
#include "catalog/handle.h"
#include "catalog/system_rows.h"
#include "draw/lifecycle.h"
#include "draw/progress.h"

/* The declarations that this session has made while restoring. */
static HTAB *provisional;

static bool
is_provisional(const Keyspace *keyspace)
{
	return provisional != NULL && is_restoring() &&
		   hash_search(provisional, &keyspace->declaration, HASH_FIND, NULL) != NULL;
}

static const char *
settings_of(const KeyColumn *column)
{
	KeyCheck check;

	return key_check_read(column->constraint, &check) ? check.settings : "";
}

/* This also passes the keys of every column that names it. */
void
own_keyspace_create(const KeyColumn *column)
{
	Keyspace keyspace =
		carried_keyspace(column->keyspace, settings_of(column), column->type);
	const Keyspace *created;

	keyspace.owner = table_owner_if_exists(column->table);
	created = keyspace_create(&keyspace, true);
	if (created == NULL || !is_restoring())
		return;

	if (provisional == NULL)
		provisional =
			hash_create("skgen provisional keyspaces", 64,
						&(HASHCTL){.keysize = sizeof(Oid), .entrysize = sizeof(Oid)},
						HASH_ELEM | HASH_BLOBS);
	hash_search(provisional, &created->declaration, HASH_ENTER, NULL);
}

/* A declaration of this name is about to be created. */
void
own_keyspace_make_way(const char *name)
{
	const Keyspace *keyspace = provisional != NULL ? keyspace_find(name) : NULL;

	if (keyspace == NULL || !is_provisional(keyspace) ||
		!rights_held(keyspace, GetUserId(), RIGHT_OWN))
		return;
	keyspace = keyspace_open(name, SKGEN_ITSELF, RIGHT_OWN, RangesLock);
	if (!progress_shows_draws(keyspace))
		keyspace_drop(keyspace);
}

static const Keyspace *
find_adopted(const char *name)
{
	const Keyspace *keyspace = keyspace_find(name);

	return keyspace != NULL && keyspace->kind == KIND_ADOPTED ? keyspace : NULL;
}

/* True if it grew, which also passes the keys of every column that names it. */
bool
own_keyspace_widen(const KeyColumn *column)
{
	const Keyspace *keyspace = find_adopted(column->keyspace);
	int key_bits = key_bits_of(column->type);
	Keyspace wider;

	if (keyspace == NULL || keyspace->layout.key_bits >= key_bits ||
		carried_setting(settings_of(column), "key_bits") != NULL ||
		(is_restoring() && !keyspace->has_row))
		return false;

	wider = *keyspace_open(column->keyspace, SKGEN_ITSELF, RIGHT_OWN, SettingsLock);
	wider.layout.key_bits = Max(wider.layout.key_bits, key_bits);
	keyspace_change(&wider);
	return true;
}

static bool
has_table_of(const char *keyspace, Oid owner, bool children_too)
{
	List *columns = key_columns_of_keyspace(keyspace);
	ListCell *cell;

	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);

		if (key_column_holds_keys(column) &&
			table_owner_if_exists(column->table) == owner &&
			(children_too || table_parents(column->table) == NIL))
			return true;
	}
	return false;
}

/*
 * The column's table has changed hands.  So does the keyspace, unless its owner
 * keeps another of its tables.  Each other owner of one has a grant.
 *
 * A restore creates each table as its own role and then gives it away.  That says
 * nothing of a keyspace that was there before.
 */
void
own_keyspace_follow_owner(const KeyColumn *column, Oid old_owner, bool is_restored)
{
	const char *name = column->keyspace;
	const Keyspace *keyspace = find_adopted(name);
	Oid new_owner = table_owner_if_exists(column->table);

	if (keyspace == NULL || (is_restored && !is_provisional(keyspace)) ||
		!rights_held(keyspace, old_owner, RIGHT_DRAW))
		return;

	if (keyspace->owner == old_owner && !has_table_of(name, old_owner, false))
		keyspace_set_owner(keyspace, new_owner);
	else if (keyspace->owner != new_owner)
		keyspace_set_grant(keyspace, new_owner, true);

	keyspace = keyspace_get(name);
	if (keyspace->owner != old_owner)
		keyspace_set_grant(keyspace, old_owner, has_table_of(name, old_owner, true));
}

static bool
is_in_use(const char *name)
{
	Oid type = TEXTOID;
	Datum argument = CStringGetTextDatum(name);
	bool used;

	if (key_columns_exist(name))
		return true;

	SPI_connect();
	PushActiveSnapshot(GetLatestSnapshot());
	SPI_execute_with_args("SELECT FROM " CATALOG_SCHEMA ".users_of($1)", 1, &type,
						  &argument, NULL, true, 1);
	used = SPI_processed > 0;
	PopActiveSnapshot();
	SPI_finish();
	return used;
}

/* A column of that role's has stopped naming it.  A restore may bring it back. */
void
own_keyspace_drop_if_unused(const char *name, Oid table_owner)
{
	const Keyspace *keyspace = is_restoring() ? NULL : find_adopted(name);

	if (keyspace == NULL || !OidIsValid(table_owner) ||
		!rights_held(keyspace, table_owner, RIGHT_DRAW) || key_columns_exist(name))
		return;

	/* Whoever gives it a new column holds a lock on it until they commit. */
	keyspace = keyspace_open_if_exists(name, SKGEN_ITSELF, RIGHT_OWN, RangesLock);
	if (keyspace != NULL && keyspace->kind == KIND_ADOPTED && !is_in_use(name))
		keyspace_drop(keyspace);
}
