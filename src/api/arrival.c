/*
 * arrival.c
 *		Triggers for catalog rows that come from outside: a restore, logical
 *		replication, or a superuser's hand.
 *
 * skgen's own writes are at heap level, and fire none of these.
 */
#include "postgres.h"

#include "commands/trigger.h"

#include "api/catalog_trigger.h"
#include "api/runs.h"
#include "catalog/history.h"
#include "catalog/offsets.h"
#include "draw/claims.h"
#include "draw/progress.h"

#define ENDED_RUNS_KEY_COLUMNS 2

PG_FUNCTION_INFO_V1(skgen_keyspaces_trigger);
PG_FUNCTION_INFO_V1(skgen_ended_runs_trigger);

static bool
was_drawn_from(const Keyspace *keyspace)
{
	int64 last_offset;

	return progress_shows_draws(keyspace) ||
		   history_last_offset(keyspace, &last_offset);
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

/* The target's migrations may have created a keyspace of the arriving one's name. */
static void
make_way_for(const Keyspace *arriving)
{
	const Keyspace *present;

	if (keyspace_find(arriving->name) == NULL)
		return;
	keyspace_lock(arriving->name, RangesLock);
	present = keyspace_find(arriving->name);
	if (present == NULL)
		return;

	/* Two copies of one run share their offsets, and the largest counts. */
	if (present->run_id != arriving->run_id)
	{
		if (was_drawn_from(present))
			ereport(
				ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("keyspace \"%s\" already exists and has been drawn from",
					   present->name),
				errdetail("Replacing it with the arriving one could repeat its keys."),
				errhint(
					"Discard its keys with skgen_reset(), or skgen_drop() it, and load again. Then run skgen_sync() on tables that keep keys drawn here."));

		carry_over(present, arriving);
		runs_discard_current(present);
		if (present->id != arriving->id)
			history_delete(present);
	}
	keyspace_delete(present);
}

/* Do here what the origin did before it changed or deleted its row. */
static void
prepare_for_change(const Keyspace *before, const Keyspace *after)
{
	bool run_ends = after == NULL || after->run_id != before->run_id;
	bool ranges_change = run_ends ||
						 after->layout.partitions != before->layout.partitions ||
						 after->layout.key_bits != before->layout.key_bits;

	/* The origin is behind, as an old primary can be.  Its run's offsets are gone. */
	if (run_ends && after != NULL && after->previous_run_id != before->run_id)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("arriving change to keyspace \"%s\" is for another run",
				   before->name),
			errdetail(
				"A run was started here that the sender knows nothing of. Leaving it could repeat keys."),
			errhint(
				"Make the change on this server, and drop the subscription or skip its transaction."));

	keyspace_lock(before->name, ranges_change ? RangesLock : SettingsLock);
	if (run_ends)
		runs_discard_current(before);
}

/* The run may have been here before, and left counters that outlived its offsets. */
static void
welcome_run(const Keyspace *arriving)
{
	RunKey run = claims_run_key(arriving->run_id);

	claims_distrust_offsets(&run);
}

/* Before each row's insert, update or delete, and after a TRUNCATE. */
Datum
skgen_keyspaces_trigger(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = trigger_on(fcinfo, catalog_relid(CATALOG_KEYSPACES));
	TupleDesc columns = RelationGetDescr(trigger->tg_relation);
	const Keyspace *before = NULL;
	const Keyspace *after = NULL;

	if (TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ||
		TRIGGER_FIRED_BY_DELETE(trigger->tg_event))
		before = keyspace_from_row(trigger->tg_trigtuple, columns);
	if (TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ||
		TRIGGER_FIRED_BY_INSERT(trigger->tg_event))
		after = keyspace_from_row(proceeding_row(trigger), columns);

	if (before != NULL)
		prepare_for_change(before, after);
	else if (after != NULL)
		make_way_for(after);
	if (after != NULL && (before == NULL || before->run_id != after->run_id))
		welcome_run(after);

	keyspace_announce_change();
	return PointerGetDatum(proceeding_row(trigger));
}

/* Before each row's insert.  A restore that is run again brings the same rows. */
Datum
skgen_ended_runs_trigger(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = trigger_on(fcinfo, catalog_relid(CATALOG_ENDED_RUNS));

	if (catalog_has_twin(CATALOG_ENDED_RUNS, trigger->tg_trigtuple,
						 RelationGetDescr(trigger->tg_relation),
						 ENDED_RUNS_KEY_COLUMNS))
		return PointerGetDatum(NULL);

	keyspace_announce_change();
	return PointerGetDatum(trigger->tg_trigtuple);
}
