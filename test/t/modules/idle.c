/*
 * idle.c
 *		For the benchmark: the least that a trigger or a function in C can cost.
 */
#include "postgres.h"

#include "commands/trigger.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(idle_trigger);
Datum
idle_trigger(PG_FUNCTION_ARGS)
{
	return PointerGetDatum(((TriggerData *) fcinfo->context)->tg_trigtuple);
}

PG_FUNCTION_INFO_V1(idle_function);
Datum
idle_function(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(1);
}
