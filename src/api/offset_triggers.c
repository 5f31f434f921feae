/*
 * offset_triggers.c
 *		Keeps the counters in step with offsets that come from outside: a restore,
 *		logical replication, or a superuser's hand.
 */
#include "postgres.h"

#include "storage/lmgr.h"

#include "api/catalog_trigger.h"
#include "draw/claims.h"

#define OFFSETS_KEY_COLUMNS 4

PG_FUNCTION_INFO_V1(skgen_offsets_trigger);

Datum
skgen_offsets_trigger(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = trigger_on(fcinfo, catalog_relid(CATALOG_OFFSETS));
	TupleDesc columns = RelationGetDescr(trigger->tg_relation);
	HeapTuple row = proceeding_row(trigger);

	if (TRIGGER_FIRED_FOR_STATEMENT(trigger->tg_event))
	{
		/* UPDATE, DELETE or TRUNCATE.  Replication's deletes do not come here. */
		LockRelation(trigger->tg_relation, AccessExclusiveLock);
		claims_distrust_offsets(NULL);
	}
	else if (TRIGGER_FIRED_BEFORE(trigger->tg_event))
	{
		/* A restore that is run again brings the same rows. */
		if (catalog_has_twin(CATALOG_OFFSETS, row, columns, OFFSETS_KEY_COLUMNS))
			row = NULL;
	}
	else
	{
		StoredOffset offset = offsets_from_row(row, columns);

		claims_note_arrival(&offset);
	}
	return PointerGetDatum(row);
}
