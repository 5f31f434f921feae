/*
 * subscriptions.h
 *		Which tables do subscriptions bring here, and do the series come with them?
 */
#ifndef SKGEN_SUBSCRIPTIONS_H
#define SKGEN_SUBSCRIPTIONS_H

#include "nodes/pg_list.h"

/* Two lists of one length: each table, and the subscription that brings it. */
typedef struct Subscribed
{
	List *tables;
	List *subscriptions;
	bool with_numbers; /* the two tables that make up a series have been copied */
} Subscribed;

extern Subscribed subscriptions_read(void);

#endif /* SKGEN_SUBSCRIPTIONS_H */
