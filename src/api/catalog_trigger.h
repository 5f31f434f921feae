/*
 * catalog_trigger.h
 *		What the triggers on skgen's own tables have in common.
 */
#ifndef SKGEN_CATALOG_TRIGGER_H
#define SKGEN_CATALOG_TRIGGER_H

#include "commands/trigger.h"

#include "catalog/tables.h"

/* A trigger function can be put on any table, whose rows would be misread. */
static inline TriggerData *
trigger_on(FunctionCallInfo fcinfo, Oid table)
{
	TriggerData *trigger = (TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo) || RelationGetRelid(trigger->tg_relation) != table)
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function must be fired by its own table in schema \"%s\"",
					   CATALOG_SCHEMA),
				errhint("Drop the trigger that calls it."));
	return trigger;
}

/* The row that a trigger returns to let the change go ahead. */
static inline HeapTuple
proceeding_row(const TriggerData *trigger)
{
	return TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? trigger->tg_newtuple
													  : trigger->tg_trigtuple;
}

#endif /* SKGEN_CATALOG_TRIGGER_H */
