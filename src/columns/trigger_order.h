/*
 * trigger_order.h
 *		Keeps an attachment that reads columns behind the user's triggers.
 */
#ifndef SKGEN_TRIGGER_ORDER_H
#define SKGEN_TRIGGER_ORDER_H

#include "commands/trigger.h"

extern void trigger_order_require(const TriggerData *data);

#endif /* SKGEN_TRIGGER_ORDER_H */
