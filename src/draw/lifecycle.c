/*
 * lifecycle.c
 *		Creates, changes and drops keyspaces, keeping the row, the declaration and
 *		the counters in step.
 *
 * A run that is started here has a random id, so one that is rolled back, or a
 * keyspace that is created again, never meets an old counter or offset.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "catalog/declaration.h"
#include "catalog/grants.h"
#include "catalog/handle.h"
#include "catalog/history.h"
#include "catalog/listeners.h"
#include "catalog/offsets.h"
#include "draw/claims.h"
#include "draw/lifecycle.h"

/* In place of the id of a run that is yet to be stored. */
#define NEW_RUN 0

static void
begin_run(Keyspace *keyspace, int64 run, int64 starting_value)
{
	keyspace->layout = keyspace_next_layout(keyspace, starting_value);
	keyspace->next_partition_size = 0;
	keyspace->run = run;
	keyspace->previous_run_id = keyspace->run_id;
	keyspace->run_id = NEW_RUN;
}

void
keyspace_begin_next_run(Keyspace *keyspace, int64 starting_value)
{
	begin_run(keyspace, keyspace->run + 1, starting_value);
}

void
keyspace_begin_again(Keyspace *keyspace)
{
	keyspace->id = catalog_random_id();
	begin_run(keyspace, 1, keyspace_initial_start(keyspace));
}

/* Write the row and the declaration's options. */
void
keyspace_store(Keyspace *keyspace)
{
	bool run_is_new = keyspace->run_id == NEW_RUN;

	if (run_is_new)
	{
		keyspace->run_id = catalog_random_id();
		keyspace->started_at = GetCurrentTimestamp();
	}
	keyspace_write_row(keyspace);
	declaration_write(keyspace);
	if (run_is_new)
	{
		claims_on_run(keyspace)->is_new = true;
		NOTIFY_LISTENERS(run_begun, keyspace);
	}
}

/* A run from elsewhere may have been here before, and its counters outlived its
 * offsets. */
void
keyspace_distrust_counters(const Keyspace *keyspace)
{
	RunKey run = claims_run_key(keyspace->run_id);

	claims_distrust_offsets(&run);
}

/* Delete the current run's offsets now, and its counters at commit. */
void
keyspace_discard_run(const Keyspace *keyspace)
{
	offsets_delete_run(keyspace->run_id);
	claims_on_run(keyspace);
}

/* Delete all that is stored for a keyspace, but its row and its declaration. */
void
keyspace_discard(const Keyspace *keyspace)
{
	NOTIFY_LISTENERS(discarding, keyspace);
	history_delete(keyspace);
	keyspace_discard_run(keyspace);
}

static void
report_duplicate(const char *name, bool if_not_exists)
{
	if (!if_not_exists)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("keyspace \"%s\" already exists", name),
				errhint("Choose another name, or pass if_not_exists => true."));
	ereport(NOTICE, errcode(ERRCODE_DUPLICATE_OBJECT),
			errmsg("keyspace \"%s\" already exists, skipping", name));
}

/* A restore that stops halfway leaves such a row, as does turning event triggers off.
 */
static void
refuse_undeclared_row(const char *name)
{
	Keyspace stored;

	if (keyspace_read_row(name, &stored))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("keyspace \"%s\" has lost its declaration", name),
			errhint(
				"To get it back, create a foreign table of its name in schema %s, with no columns, on server %s.",
				DECLARATION_SCHEMA, DECLARATION_SERVER));
}

/*
 * Create a keyspace in its first run, unless it comes with a run of its own.
 * Returns NULL if it exists, and if_not_exists allows that.
 */
const Keyspace *
keyspace_create(Keyspace *keyspace, bool if_not_exists)
{
	NOTIFY_LISTENERS(changing, keyspace->name, "create");
	if (keyspace_find(keyspace->name) != NULL)
	{
		report_duplicate(keyspace->name, if_not_exists);
		return NULL;
	}

	/* An adopted column is restored before its declaration, and then passes its keys.
	 */
	if (is_running_dump())
		keyspace_drop_undeclared(keyspace->name);

	if (keyspace->run_id == NEW_RUN)
		keyspace_begin_again(keyspace);
	else
		keyspace_distrust_counters(keyspace);
	keyspace_validate(keyspace);

	keyspace->declaration = declaration_create(keyspace);
	if (!OidIsValid(keyspace->declaration))
	{
		report_duplicate(keyspace->name, if_not_exists);
		return NULL;
	}
	refuse_undeclared_row(keyspace->name);
	keyspace_store(keyspace);

	NOTIFY_LISTENERS(changed, NULL, keyspace_get(keyspace->name));
	if (keyspace->kind != KIND_SERIES)
		NOTIFY_LISTENERS(ranges_added, keyspace_get(keyspace->name));
	return keyspace_get(keyspace->name);
}

static bool
has_more_keys(const Keyspace *before, const Keyspace *after)
{
	return after->layout.partitions != before->layout.partitions ||
		   after->layout.key_bits != before->layout.key_bits;
}

/* What a change needs: open transactions must not go on drawing by the old rules. */
LOCKMODE
keyspace_lock_for(const Keyspace *before, const Keyspace *after)
{
	if (after->run_id != before->run_id || after->distributed != before->distributed ||
		has_more_keys(before, after))
		return RangesLock;
	return SettingsLock;
}

static const Keyspace *
lock_to(const char *action, const Keyspace *keyspace, LOCKMODE mode)
{
	NOTIFY_LISTENERS(changing, keyspace->name, action);
	return keyspace_open(keyspace->name, SKGEN_ITSELF, RIGHT_OWN, mode);
}

/* Store a changed copy of a keyspace, which the caller made under SettingsLock. */
void
keyspace_change(Keyspace *keyspace)
{
	const Keyspace *before = lock_to("change", keyspace, SettingsLock);

	keyspace_validate(keyspace);
	keyspace_lock(before, keyspace_lock_for(before, keyspace));
	if (keyspace->id != before->id)
		keyspace_discard(before);
	else if (keyspace->run_id != before->run_id)
		keyspace_discard_run(before);
	if (keyspace->run_id != before->run_id && keyspace->run_id != NEW_RUN)
		keyspace_distrust_counters(keyspace);

	keyspace->declaration = before->declaration;
	keyspace_store(keyspace);

	NOTIFY_LISTENERS(changed, before, keyspace_get(keyspace->name));
	if (has_more_keys(before, keyspace))
		NOTIFY_LISTENERS(ranges_added, keyspace_get(keyspace->name));
}

/*
 * The declaration's owner or grants have changed.  Writing the row again, as it
 * is, sends them to subscribers.  The caller holds SettingsLock.
 */
void
keyspace_note_rights(const Keyspace *before)
{
	if (before->has_row)
		keyspace_write_row(before);
	NOTIFY_LISTENERS(changed, before, keyspace_get(before->name));
}

void
keyspace_set_owner(const Keyspace *keyspace, Oid owner)
{
	keyspace = lock_to("alter", keyspace, SettingsLock);
	if (keyspace->owner == owner)
		return;

	grants_set_owner(keyspace->declaration, owner);
	keyspace_note_rights(keyspace);
}

void
keyspace_set_grant(const Keyspace *keyspace, Oid grantee, bool granted)
{
	keyspace = lock_to(granted ? "grant" : "revoke", keyspace, SettingsLock);
	grants_set(keyspace->declaration, grantee, granted);
	keyspace_note_rights(keyspace);
}

void
keyspace_drop(const Keyspace *keyspace)
{
	keyspace = lock_to("drop", keyspace, RangesLock);
	keyspace_discard(keyspace);
	keyspace_delete_row(keyspace);
	declaration_drop(keyspace->declaration);
	NOTIFY_LISTENERS(changed, keyspace, NULL);
}

/*
 * Drop what is left of a keyspace whose declaration is gone.  Whoever creates one
 * of that name meanwhile commits the row with the declaration, so the row is read
 * first, and the declaration is looked for in the same or a later state.
 */
void
keyspace_drop_undeclared(const char *name)
{
	Keyspace stored;

	if (!keyspace_read_row(name, &stored) || declaration_name_is_taken(name))
		return;

	NOTIFY_LISTENERS(changing, name, "drop");
	keyspace_discard(&stored);
	keyspace_delete_row(&stored);
	NOTIFY_LISTENERS(changed, &stored, NULL);
}
