/*
 * bypass.h
 *		Filling a statement's later rows without firing the trigger.
 */
#ifndef SKGEN_BYPASS_H
#define SKGEN_BYPASS_H

#include "commands/trigger.h"

/* Does the trigger's work on a row that is only its tts_values and tts_isnull. */
typedef void (*FillValues)(void *arg, TupleTableSlot *row);

extern void bypass_trigger(const TriggerData *data, FillValues fill, void *arg);

#endif /* SKGEN_BYPASS_H */
