/*
 * handover.c
 *		What skgen_adopt and skgen_release, which are in SQL, need from C.
 *
 * Anyone can call these, so each checks its own rights.
 */
#include "postgres.h"

#include "catalog/objectaddress.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "adopt/carried_settings.h"
#include "catalog/system_rows.h"
#include "citus/citus.h"
#include "columns/lookup.h"
#include "draw/progress.h"
#include "stored/key_values.h"
#include "stored/sync.h"

PG_FUNCTION_INFO_V1(skgen_lock_own_relation);
PG_FUNCTION_INFO_V1(skgen_name_is_free);
PG_FUNCTION_INFO_V1(skgen_pass_stored_keys);
PG_FUNCTION_INFO_V1(skgen_require_draw);
PG_FUNCTION_INFO_V1(skgen_highest_key);
PG_FUNCTION_INFO_V1(skgen_settings_for);
PG_FUNCTION_INFO_V1(skgen_pass_range);
PG_FUNCTION_INFO_V1(skgen_last_drawn);

/* LOCK TABLE takes no sequence or foreign table. */
Datum
skgen_lock_own_relation(PG_FUNCTION_ARGS)
{
	Oid relation = PG_GETARG_OID(0);
	Oid owner = table_owner_if_exists(relation);

	if (!OidIsValid(owner))
		PG_RETURN_VOID();
	if (!has_privs_of_role(GetUserId(), owner))
		aclcheck_error(ACLCHECK_NOT_OWNER,
					   get_relkind_objtype(get_rel_relkind(relation)),
					   get_rel_name(relation));
	PreventCommandDuringRecovery("LOCK TABLE");
	LockRelationOid(relation, AccessExclusiveLock);
	PG_RETURN_VOID();
}

/*
 * Takes a name and a role.  A column can name a keyspace that is missing.  And a
 * subscriber has its publisher's adopted keyspaces before its own columns move:
 * such a one counts as free for its owner.
 */
Datum
skgen_name_is_free(PG_FUNCTION_ARGS)
{
	const char *name = keyspace_name_arg(fcinfo);
	const Keyspace *keyspace = keyspace_find(name);

	PG_RETURN_BOOL(
		!key_columns_exist(name) &&
		(keyspace == NULL || (keyspace->kind == KIND_ADOPTED && !PG_ARGISNULL(1) &&
							  keyspace->owner == PG_GETARG_OID(1))));
}

/* Like skgen_sync, but it leaves strays alone. */
Datum
skgen_pass_stored_keys(PG_FUNCTION_ARGS)
{
	Oid table = PG_GETARG_OID(1);
	const char *column = TextDatumGetCString(PG_GETARG_DATUM(2));
	DrawState draw;

	draw_open(&draw, keyspace_name_arg(fcinfo), GetUserId());
	LockRelationOid(table, AccessShareLock);
	sync_column(&draw, table, key_column_named(table, column), SYNC_BUT_STRAYS);
	PG_RETURN_VOID();
}

Datum
skgen_require_draw(PG_FUNCTION_ARGS)
{
	DrawState draw;

	draw_open(&draw, keyspace_name_arg(fcinfo), GetUserId());
	PG_RETURN_VOID();
}

Datum
skgen_highest_key(PG_FUNCTION_ARGS)
{
	Oid table = PG_GETARG_OID(0);
	int64 key;

	LockRelationOid(table, AccessShareLock);
	if (!sync_highest_key(
			table, key_column_named(table, TextDatumGetCString(PG_GETARG_DATUM(1))),
			&key))
		PG_RETURN_NULL();
	PG_RETURN_INT64(key);
}

/* The last partition that skgen_next(keyspace) goes to. */
static int64
last_in_turn(const Layout *layout)
{
	return layout_is_fixed(layout) ? layout_last_partition(layout)
								   : layout->first_partition;
}

/*
 * Takes a keyspace, a table, a column, and whether the column will draw in turn.
 * Refuses what would fail every insert, and returns the settings to carry.
 */
Datum
skgen_settings_for(PG_FUNCTION_ARGS)
{
	const char *name = keyspace_name_arg(fcinfo);
	Oid table = PG_GETARG_OID(1);
	const char *column = TextDatumGetCString(PG_GETARG_DATUM(2));
	Oid type = get_atttype(table, key_column_named(table, column));
	DrawState draw;
	const Keyspace *keyspace;
	KeyRange range;

	draw_open(&draw, name, GetUserId());
	keyspace = draw.handle.keyspace;
	if (table_parents(table) == NIL)
		rights_require(keyspace, table_owner_if_exists(table), RIGHT_DRAW);

	range = keyspace_range(keyspace, last_in_turn(&keyspace->layout));
	if (PG_GETARG_BOOL(3) && range.first_key > type_ceiling(getBaseType(type)))
		ereport(
			ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("column \"%s\" of table \"%s\" is too narrow for keyspace \"%s\"",
				   column, get_rel_name(table), name),
			errdetail("It is of type %s, and would have to hold %lld.",
					  format_type_be(type), (long long) range.first_key),
			errhint("Make the column a bigint, or use a keyspace with key_bits => %d.",
					key_bits_of(getBaseType(type))));
	PG_RETURN_TEXT_P(cstring_to_text(carried_settings_of(keyspace)));
}

/*
 * Takes a keyspace and the first and last value that a sequence has given, and
 * moves past them.  With a fourth argument of true, some key must be left to draw.
 */
Datum
skgen_pass_range(PG_FUNCTION_ARGS)
{
	int64 first = PG_GETARG_INT64(1);
	int64 last = PG_GETARG_INT64(2);
	DrawState draw;
	const Keyspace *keyspace;
	const Layout *layout;
	int64 partition;
	KeyRange range;

	draw_open(&draw, keyspace_name_arg(fcinfo), GetUserId());
	keyspace = draw.handle.keyspace;
	layout = &keyspace->layout;

	first = Max(first, keyspace_range(keyspace, layout->first_partition).first_key);
	if (first > last || !layout_locate(layout, first, &partition))
		PG_RETURN_VOID();
	if (PG_GETARG_BOOL(3) && partition == layout->first_partition &&
		last >= range_last_key(keyspace_range(keyspace, last_in_turn(layout))))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("keyspace \"%s\" has no keys left above those of the sequence",
				   keyspace->name),
			errdetail("The sequence is at %lld.", (long long) last),
			errhint(
				"Leave the keyspace out, or create one with a higher minimum_value."));

	while (layout_range(layout, partition, &range) && range.first_key <= last)
	{
		CHECK_FOR_INTERRUPTS();
		draw_up_to(&draw, partition,
				   Min(last, range_last_key(range)) - range.first_key + 1);
		if (partition++ == layout_last_partition(layout))
			break;
	}
	PG_RETURN_VOID();
}

/*
 * Takes a keyspace and a type.  Waits for transactions that drew, and returns the
 * highest key that they may have drawn for such a column; null if the keyspace is
 * missing.
 */
Datum
skgen_last_drawn(PG_FUNCTION_ARGS)
{
	int64 ceiling = type_ceiling(getBaseType(PG_GETARG_OID(1)));
	const Keyspace *keyspace = keyspace_open_if_exists(
		keyspace_name_arg(fcinfo), GetUserId(), RIGHT_DRAW, RangesLock);
	ProgressScan *scan;
	Progress progress;
	int64 last;

	if (keyspace == NULL)
		PG_RETURN_NULL();

	keyspace_require_keys(keyspace);
	citus_gather_positions(keyspace);
	last = keyspace->layout.starting_value;
	scan = progress_begin(keyspace, 0, PG_INT64_MAX, false);
	while (progress_next(scan, &progress) && progress.range.first_key <= ceiling)
		last = progress.range.first_key + (progress.used - 1);
	progress_end(scan);
	PG_RETURN_INT64(Min(last, ceiling));
}
