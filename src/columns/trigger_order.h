/*
 * trigger_order.h
 *		Keeps an attachment that reads columns behind the user's triggers.
 */
#ifndef SKGEN_TRIGGER_ORDER_H
#define SKGEN_TRIGGER_ORDER_H

#include "catalog/pg_trigger.h"
#include "commands/trigger.h"

static inline bool
is_before_row_insert(const Trigger *trigger)
{
	return TRIGGER_TYPE_MATCHES(trigger->tgtype, TRIGGER_TYPE_ROW, TRIGGER_TYPE_BEFORE,
								TRIGGER_TYPE_INSERT);
}

extern void trigger_order_require(const TriggerData *data);

#endif /* SKGEN_TRIGGER_ORDER_H */
