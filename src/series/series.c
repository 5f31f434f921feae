/*
 * series.c
 *		Creating and opening a series, and what happens to its rows when it ends.
 */
#include "postgres.h"

#include "arguments.h"
#include "catalog/first_use.h"
#include "catalog/listeners.h"
#include "citus/citus.h"
#include "draw/lifecycle.h"
#include "draw/local_partitions.h"
#include "series/counts.h"
#include "series/notes.h"
#include "series/number_rows.h"
#include "series/series.h"
#include "series/trust.h"

PG_FUNCTION_INFO_V1(skgen_create_series);

Datum
skgen_create_series(PG_FUNCTION_ARGS)
{
	Keyspace series = keyspace_defaults(keyspace_name_arg(fcinfo));
	bool if_not_exists = DatumGetBool(required_arg(fcinfo, 2, "if_not_exists"));

	series.kind = KIND_SERIES;
	series.minimum_value = required_int64_arg(fcinfo, 1, "first_number");
	if (series.minimum_value == PG_INT64_MIN)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("first_number must be above the smallest bigint"));

	rights_require_writable("create", series.name);
	rights_require_create();
	if (keyspace_create(&series, if_not_exists) == NULL)
		keyspace_require_series(keyspace_get(series.name));
	else
		trust_new_series(keyspace_get(series.name));
	PG_RETURN_VOID();
}

/* Opens a series for its scopes to be taken.  An error leaves the handle as it was. */
const Keyspace *
series_open(KeyspaceHandle *handle, const char *name, Oid role)
{
	KeyspaceHandle opened;

	rights_require_writable("number from", name);
	keyspace_require_series(handle_open(&opened, name, role, RIGHT_DRAW, DrawLock));
	keyspace_store_at_commit(opened.keyspace);
	*handle = opened;
	return handle->keyspace;
}

/* Call before giving numbers, which only one server may do. */
void
series_require_local(const Keyspace *series)
{
	local_partitions_require_series(series);
	citus_commit_atomically(series);
}

/* A reset asks for numbers to start again, whoever has given them. */
static void
on_changed(const Keyspace *before, const Keyspace *after)
{
	if (before != NULL && after != NULL && after->kind == KIND_SERIES &&
		before->run_id != after->run_id)
		trust_vouch(after);
}

static void
on_run_begun(const Keyspace *keyspace)
{
	if (keyspace->kind == KIND_SERIES)
		notes_begin(keyspace);
}

static void
on_discarding(const Keyspace *keyspace)
{
	if (keyspace->kind != KIND_SERIES)
		return;

	/* The command that is running may have written some. */
	CommandCounterIncrement();
	catalog_delete_rows(&numbers_table, keyspace->run_id);
	notes_announce_change();
}

static bool
was_used(const Keyspace *keyspace)
{
	return keyspace->kind == KIND_SERIES && notes_read(keyspace).numbered;
}

void
series_init(void)
{
	static const KeyspaceListener listener = {.changed = on_changed,
											  .run_begun = on_run_begun,
											  .discarding = on_discarding,
											  .was_used = was_used};

	keyspace_listen(&listener);
	counts_init();
	trust_init();
}
