/*
 * arrival.c
 *		Triggers for catalog rows that come from outside: a restore, logical
 *		replication, or a superuser's hand.
 *
 * skgen's own writes are at heap level, and fire none of these.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "replication/origin.h"

#include "api/arriving_rights.h"
#include "api/catalog_trigger.h"
#include "catalog/declaration.h"
#include "catalog/handle.h"
#include "catalog/history.h"
#include "catalog/listeners.h"
#include "catalog/offsets.h"
#include "draw/claims.h"
#include "draw/lifecycle.h"
#include "draw/progress.h"

#define ENDED_RUNS_KEY_COLUMNS 2

PG_FUNCTION_INFO_V1(skgen_keyspaces_trigger);
PG_FUNCTION_INFO_V1(skgen_ended_runs_trigger);

static bool
is_replicating(void)
{
	return replorigin_session_origin != InvalidRepOriginId;
}

/* The right to write this table, as in pg_write_all_data, makes no one an owner. */
static Oid
acting_role(void)
{
	return is_replicating() ? SKGEN_ITSELF : GetUserId();
}

/*
 * One migration adopts a column on each server, and may seed its table there.  As
 * the partitions are the same, carry_over() passes every key that was drawn here.
 */
static bool
is_same_adoption(const Keyspace *present, const Keyspace *arriving)
{
	const Layout *here = &present->layout;
	const Layout *there = &arriving->layout;

	return present->kind == KIND_ADOPTED && arriving->kind == KIND_ADOPTED &&
		   here->starting_value == there->starting_value &&
		   here->partition_size == there->partition_size &&
		   here->first_partition == there->first_partition &&
		   here->partitions == there->partitions && here->key_bits <= there->key_bits;
}

static bool
replacing_could_repeat(const Keyspace *present, const Keyspace *arriving)
{
	int64 last_offset;

	FOR_EACH_LISTENER (listener, was_used)
		if (listener->was_used(present))
			return true;
	return (progress_shows_draws(present) && !is_same_adoption(present, arriving)) ||
		   history_last_offset(present, &last_offset);
}

/*
 * A data-only restore may load attached tables first, whose keys move the
 * partitions of the keyspace that is about to be replaced.  Keep those moves.
 */
static void
carry_over(const Keyspace *from, const Keyspace *to)
{
	ProgressScan *scan = progress_begin(from, 0, PG_INT64_MAX, false);
	Progress progress;

	while (progress_next(scan, &progress))
	{
		int64 key = progress.range.first_key + (progress.used - 1);
		StoredOffset offset = {.run_id = to->run_id};

		if (!layout_locate(&to->layout, key, &offset.partition))
			continue;
		offset.used = key - keyspace_range(to, offset.partition).first_key + 1;
		offsets_insert(&offset);
		claims_note_arrival(&offset);
	}
	progress_end(scan);
}

/* The keyspace of that name, with no one else using it, or NULL. */
static const Keyspace *
lock_present(const char *name)
{
	const Keyspace *present = keyspace_find(name);

	if (present != NULL && !present->has_row)
	{
		keyspace_lock_all_without_rows();
		present = keyspace_find(name);
	}
	if (present != NULL && present->has_row)
		present = keyspace_open_if_exists(name, SKGEN_ITSELF, RIGHT_OWN, RangesLock);
	return present;
}

/* A run's offsets count from its ranges' first keys.  Moving those repeats keys. */
static void
refuse_moving_run(const Keyspace *present, const Keyspace *arriving)
{
	if (arriving->run_id == present->run_id &&
		(arriving->kind != present->kind ||
		 arriving->layout.starting_value != present->layout.starting_value ||
		 arriving->layout.partition_size != present->layout.partition_size))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot change the current run of keyspace \"%s\"", present->name),
			errdetail(
				"Another kind, starting_value or partition_size could repeat its keys."),
			errhint("Use skgen_alter(), and then skgen_new_run() or skgen_reset()."));
}

/* A schema dump, or the target's migrations, made one of the arriving one's name. */
static void
make_way_for(const Keyspace *arriving, const Keyspace *present)
{
	refuse_moving_run(present, arriving);

	/* Two copies of one run share their offsets, and the largest counts. */
	if (present->run_id != arriving->run_id)
	{
		if (replacing_could_repeat(present, arriving))
			ereport(
				ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("keyspace \"%s\" already exists and has been drawn from",
					   present->name),
				errdetail("Replacing it with the arriving one could repeat its keys."),
				errhint(
					"Discard its keys with skgen_reset(), or skgen_drop() it, and load again. Then run skgen_sync() on tables that keep keys drawn here."));

		if (arriving->kind != KIND_SERIES)
			carry_over(present, arriving);
		if (present->id != arriving->id)
			keyspace_discard(present);
		else
			keyspace_discard_run(present);
	}
	if (present->has_row)
		keyspace_delete_row(present);
}

static void
refuse_unrelated(const Keyspace *before, const Keyspace *after)
{
	if (strcmp(before->name, after->name) != 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot rename keyspace \"%s\"", before->name),
				errhint("Create another, and move it forward with skgen_sync()."));

	/* The origin is behind, as an old primary can be.  Its run's offsets are gone. */
	if (after->run_id != before->run_id && after->previous_run_id != before->run_id)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("arriving change to keyspace \"%s\" is for another run",
				   before->name),
			errdetail(
				"A run was started here that the sender knows nothing of. Leaving it could repeat keys."),
			errhint(
				"Make the change on this server, and drop the subscription or skip its transaction."));
}

/* Do here what the origin did before it changed its row. */
static const Keyspace *
prepare_for_update(const Keyspace *before, const Keyspace *after)
{
	const Keyspace *present;

	refuse_unrelated(before, after);
	refuse_moving_run(before, after);
	present = keyspace_open_if_exists(before->name, acting_role(), RIGHT_OWN,
									  keyspace_lock_for(before, after));
	if (after->id != before->id)
		NOTIFY_LISTENERS(discarding, before);
	if (after->run_id != before->run_id)
	{
		keyspace_discard_run(before);
		keyspace_distrust_counters(after);
	}
	return present;
}

/*
 * The row decides the settings, and the declaration follows.  It also brings its
 * owner and grantees, except to a declaration that a restore has just made: there
 * the restore's own statements, or its --no-owner, must stand.
 */
static HeapTuple
receive_row(const TriggerData *trigger)
{
	TupleDesc columns = RelationGetDescr(trigger->tg_relation);
	HeapTuple row = proceeding_row(trigger);
	Keyspace arriving = keyspace_from_row(row, columns);
	const Keyspace *present;
	Datum values[KEYSPACE_COLUMNS];
	bool nulls[KEYSPACE_COLUMNS];

	if (arriving.run_id == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("run_id of keyspace \"%s\" must not be 0", arriving.name));

	if (TRIGGER_FIRED_BY_UPDATE(trigger->tg_event))
	{
		Keyspace before = keyspace_from_row(trigger->tg_trigtuple, columns);

		present = prepare_for_update(&before, &arriving);
	}
	else
	{
		present = lock_present(arriving.name);
		if (present != NULL)
			make_way_for(&arriving, present);
		keyspace_distrust_counters(&arriving);
	}

	if (present == NULL)
		arriving_rights_declare(&arriving, row, columns);
	else
	{
		/* Citus workers may be drawing from it, whatever the sender knows. */
		arriving.distributed |= present->distributed && keyspace_has_groups(&arriving);
		arriving.declaration = present->declaration;
		declaration_write(&arriving);
		if ((present->has_row || is_replicating()) &&
			rights_held(present, acting_role(), RIGHT_OWN))
			arriving_rights_apply(&arriving, row, columns);
	}

	keyspace_to_values(&arriving, values, nulls);
	return heap_form_tuple(columns, values, nulls);
}

/* The origin has dropped the keyspace.  By hand, the table is only being emptied. */
static void
prepare_for_delete(const TriggerData *trigger)
{
	Keyspace leaving = keyspace_from_row(trigger->tg_trigtuple,
										 RelationGetDescr(trigger->tg_relation));
	const Keyspace *present =
		keyspace_open_if_exists(leaving.name, SKGEN_ITSELF, RIGHT_OWN, RangesLock);

	keyspace_discard(&leaving);
	if (present != NULL && is_replicating())
		declaration_drop(present->declaration);
}

/* Its declaration alone would lead back to a run that it may have had before. */
static void
start_over(const Keyspace *declared)
{
	Keyspace keyspace;

	if (declared == NULL || declared->has_row)
		return;
	keyspace = *declared;
	keyspace_begin_again(&keyspace);
	keyspace.previous_run_id = 0;
	keyspace_store(&keyspace);
}

/* Test cleaners empty every table.  The keyspaces remain, unused. */
static void
replace_removed_rows(const TriggerData *trigger)
{
	ListCell *cell;

	keyspace_announce_change();
	CommandCounterIncrement();
	keyspace_lock_all_without_rows();

	if (TRIGGER_FIRED_BY_TRUNCATE(trigger->tg_event))
	{
		foreach (cell, keyspace_list())
			start_over(lfirst(cell));
	}
	else
	{
		Keyspace removed = keyspace_from_row(trigger->tg_trigtuple,
											 RelationGetDescr(trigger->tg_relation));

		start_over(keyspace_find(removed.name));
	}
}

/* Before each row's insert, update or delete, and after a delete or a TRUNCATE. */
Datum
skgen_keyspaces_trigger(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = trigger_on(fcinfo, catalog_relid(&keyspaces_table));
	HeapTuple row = trigger->tg_trigtuple;

	catalog_require_current();
	if (TRIGGER_FIRED_AFTER(trigger->tg_event))
		replace_removed_rows(trigger);
	else if (TRIGGER_FIRED_BY_DELETE(trigger->tg_event))
		prepare_for_delete(trigger);
	else
		row = receive_row(trigger);

	FOR_EACH_LISTENER (listener, keyspace_arrived)
		listener->keyspace_arrived();
	keyspace_announce_change();
	return PointerGetDatum(row);
}

/* Before each row's insert.  A restore that is run again brings the same rows. */
Datum
skgen_ended_runs_trigger(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = trigger_on(fcinfo, catalog_relid(&ended_runs_table));

	if (catalog_has_same_key(&ended_runs_table, trigger->tg_trigtuple,
							 RelationGetDescr(trigger->tg_relation),
							 ENDED_RUNS_KEY_COLUMNS))
		return PointerGetDatum(NULL);

	keyspace_announce_change();
	return PointerGetDatum(trigger->tg_trigtuple);
}
