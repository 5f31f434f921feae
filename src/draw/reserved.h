/*
 * reserved.h
 *		Looking reservations up by partition.
 */
#ifndef SKGEN_RESERVED_H
#define SKGEN_RESERVED_H

#include "catalog/reservations.h"

/* It starts out zeroed, and grows in the memory context of its first item. */
typedef struct ReservationSet
{
	Reservation *items;
	size_t count;
	size_t room;
} ReservationSet;

extern void reservation_set_add(ReservationSet *set, Reservation reservation);
extern void reservation_set_sort(ReservationSet *set);
extern void reservation_set_free(ReservationSet *set);

/* Call these before reading the offsets, which a commit turns reservations into. */
extern int64 reserved_largest(int64 run_id, int64 partition);
extern ReservationSet reserved_between(int64 run_id, int64 first_partition,
									   int64 last_partition);

extern void reserved_keep_truncated(Relation table);
extern int64 reserved_truncated(int64 run_id, int64 partition);

#endif /* SKGEN_RESERVED_H */
