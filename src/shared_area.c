/*
 * shared_area.c
 *		Sets up the dynamic shared memory that holds the counters.
 *
 * The first backend to need the area creates it, so skgen needs no preloading.
 * It lasts until the server stops or crashes.
 */
#include "postgres.h"

#include "storage/lwlock.h"
#include "utils/dsa.h"
#include "utils/memutils.h"

#include "compat.h"
#include "shared_area.h"

/* Leads to the rest.  Before PostgreSQL 17 it must stay under 1 kB. */
typedef struct Anchor
{
	LWLock lock;
	int tranche;
	bool created;
	dsa_handle area;
	dshash_table_handle runs;
	dshash_table_handle counters;
	SharedTotals totals;
} Anchor;

static void
init_anchor(void *memory)
{
	Anchor *anchor = memory;

	anchor->tranche = LWLockNewTrancheId();
	LWLockInitialize(&anchor->lock, anchor->tranche);
	anchor->created = false;
	pg_atomic_init_u32(&anchor->totals.counters, 0);
	pg_atomic_init_u32(&anchor->totals.last_serial, 0);
}

static dshash_table *
open_table(const Anchor *anchor, dsa_area *area, TableShape shape,
		   dshash_table_handle *handle)
{
	dshash_parameters parameters = {.key_size = shape.key_size,
									.entry_size = shape.entry_size,
									.tranche_id = anchor->tranche,
									DSHASH_BYTEWISE_KEYS};
	dshash_table *table;

	if (anchor->created)
		return dshash_attach(area, &parameters, *handle, NULL);

	table = dshash_create(area, &parameters, NULL);
	*handle = dshash_get_hash_table_handle(table);
	return table;
}

/* Call once in a backend.  After an error it can be called again. */
SharedArea
shared_area_attach(TableShape runs, TableShape counters)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	bool found;
	Anchor *anchor = GetNamedDSMSegment("skgen", sizeof(Anchor), init_anchor, &found);
	SharedArea shared = {.totals = &anchor->totals};
	dsa_area *area;

	LWLockRegisterTranche(anchor->tranche, "skgen");

	LWLockAcquire(&anchor->lock, LW_EXCLUSIVE);
	area = anchor->created ? dsa_attach(anchor->area) : dsa_create(anchor->tranche);
	shared.runs = open_table(anchor, area, runs, &anchor->runs);
	shared.counters = open_table(anchor, area, counters, &anchor->counters);
	if (!anchor->created)
	{
		dsa_pin(area);
		anchor->area = dsa_get_handle(area);
		anchor->created = true;
	}
	dsa_pin_mapping(area);
	LWLockRelease(&anchor->lock);

	MemoryContextSwitchTo(caller);
	return shared;
}
