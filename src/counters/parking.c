/*
 * parking.c
 *		Lets a backend keep one counter's pins between its transactions.
 *
 * To find and pin a counter and its run is to write to memory that every client
 * writes to, which is much of the time of a one-key transaction.  So a backend
 * leaves those two pins in a place of its own, and fetches them for the next one.
 *
 * A parked pin is a pin like any other.  Whoever wants to remove entries first
 * releases them all, much as a strong lock empties the fast-path slots.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"

#include "counters/parking.h"
#include "counters/shared_area.h"

/* Others have the entries at other addresses, and must find them by their keys. */
typedef struct Place
{
	LWLock lock;   /* taken before those of the hash tables */
	bool has_lock; /* once a backend in this process slot has drawn */
	bool is_taken;
	RunKey key;
	int64 partition;
} Place;

/* No two backends write to one cache line. */
typedef union PaddedPlace
{
	Place place;
	char pad[TYPEALIGN(64, sizeof(Place))];
} PaddedPlace;

/* Its header has a place for each process slot. */
static SharedArea area;

static Place *my_place;

/* What this backend parked last, if it may still be there. */
static SharedRun *my_run;
static Counter *my_counter;

void
parking_attach(void)
{
	if (area.header == NULL)
		shared_area_attach(&area, AREA_PARKING, MaxBackends * sizeof(PaddedPlace), 0,
						   NULL);
}

static Place *
place_in_slot(int slot)
{
	return &((PaddedPlace *) area.header)[slot].place;
}

/* The caller has locked this backend's place. */
static void
vacate(void)
{
	if (my_place->is_taken)
		counters_unpin_both(my_run, my_counter);
	my_place->is_taken = false;
}

/* A pin must not outlast its database. */
static void
vacate_at_exit(int code, Datum arg)
{
	LWLockAcquire(&my_place->lock, LW_EXCLUSIVE);
	vacate();
	LWLockRelease(&my_place->lock);
	my_place = NULL;
}

static pg_noinline void
open_my_place(void)
{
	Place *place;

	parking_attach();
	place = place_in_slot(my_process_slot());
	if (!place->has_lock)
		LWLockInitialize(&place->lock, area.tranche);
	place->has_lock = true;
	before_shmem_exit(vacate_at_exit, 0);
	my_place = place;
}

/* Take back the pins on this run and on one of its counters, if they are parked. */
pg_attribute_hot bool
parking_fetch(const RunKey *key, SharedRun **run, Counter **counter)
{
	bool found;

	if (unlikely(my_place == NULL))
	{
		if (!proc_exit_inprogress)
			open_my_place();
		return false;
	}

	LWLockAcquire(&my_place->lock, LW_EXCLUSIVE);
	found = my_place->is_taken && memcmp(&my_place->key, key, sizeof(RunKey)) == 0;
	if (found)
	{
		my_place->is_taken = false;
		*run = my_run;
		*counter = my_counter;
	}
	LWLockRelease(&my_place->lock);
	return found;
}

/* Give up a pin on a run and one on its counter.  This cannot fail. */
pg_attribute_hot void
parking_leave(SharedRun *run, Counter *counter)
{
	if (unlikely(my_place == NULL))
	{
		counters_unpin_both(run, counter);
		return;
	}

	LWLockAcquire(&my_place->lock, LW_EXCLUSIVE);
	vacate();
	my_run = run;
	my_counter = counter;
	my_place->key = run->key;
	my_place->partition = counter->partition;
	my_place->is_taken = true;
	LWLockRelease(&my_place->lock);
}

/*
 * Release every backend's parked pins.  The caller has no hash table locked, and has
 * attached already, since that can fail and it may be cleaning up after an error.
 */
void
parking_clear(void (*unpin)(const RunKey *key, int64 partition))
{
	for (int slot = 0; slot < MaxBackends; slot++)
	{
		Place *place = place_in_slot(slot);

		/* One that is taken just now was in use when we were called. */
		if (!place->is_taken)
			continue;

		pg_read_barrier();
		LWLockAcquire(&place->lock, LW_EXCLUSIVE);
		if (place->is_taken)
			unpin(&place->key, place->partition);
		place->is_taken = false;
		LWLockRelease(&place->lock);
	}
}
