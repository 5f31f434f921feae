/*
 * offset_triggers.c
 *		Keeps the counters in step with offsets and reservations that come from
 *		outside: a restore, logical replication, or a superuser's hand.
 */
#include "postgres.h"

#include "storage/lmgr.h"

#include "api/catalog_trigger.h"
#include "draw/claims.h"
#include "draw/reserved.h"

#define OFFSETS_KEY_COLUMNS 4

PG_FUNCTION_INFO_V1(skgen_offsets_trigger);
PG_FUNCTION_INFO_V1(skgen_reservations_trigger);

/* Before an UPDATE, DELETE or TRUNCATE.  Replication's deletes do not come here. */
static void
prepare_for_loss(const TriggerData *trigger)
{
	/* Wait for those who have written a row, and will raise a counter's mark to it. */
	LockRelation(trigger->tg_relation, AccessExclusiveLock);
	if (TRIGGER_FIRED_BY_TRUNCATE(trigger->tg_event))
		reserved_keep_truncated(trigger->tg_relation);
	claims_distrust_offsets(NULL);
}

Datum
skgen_offsets_trigger(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = trigger_on(fcinfo, offsets_relid());
	TupleDesc columns = RelationGetDescr(trigger->tg_relation);
	HeapTuple row = proceeding_row(trigger);

	if (TRIGGER_FIRED_FOR_STATEMENT(trigger->tg_event))
		prepare_for_loss(trigger);
	else if (TRIGGER_FIRED_BEFORE(trigger->tg_event))
	{
		/* A restore that is run again brings the same rows. */
		if (catalog_has_same_key(&offsets_table, row, columns, OFFSETS_KEY_COLUMNS))
			row = NULL;
	}
	else
	{
		StoredOffset offset = offsets_from_row(row, columns);

		claims_note_arrival(&offset);
	}
	return PointerGetDatum(row);
}

/*
 * An arriving reservation is stored as an offset.  No counter here has made it, so
 * the backends would not know that their copies of the table lack it.
 */
Datum
skgen_reservations_trigger(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = trigger_on(fcinfo, reservations_relid());

	if (TRIGGER_FIRED_FOR_STATEMENT(trigger->tg_event))
		prepare_for_loss(trigger);
	else
	{
		Reservation reservation = reservations_from_row(
			trigger->tg_trigtuple, RelationGetDescr(trigger->tg_relation));
		StoredOffset offset;

		if (reservation.used < 1)
			ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
					errmsg("invalid reservation for partition %lld",
						   (long long) reservation.partition),
					errdetail("It must cover at least one key."));
		offset = offsets_insert_for(&reservation);
		claims_note_arrival(&offset);
	}
	return PointerGetDatum(NULL);
}
