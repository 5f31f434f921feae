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

#include "counters/shared_area.h"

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
	pg_atomic_init_u32(&anchor->totals.orphans, 0);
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

static void
attach(SharedArea *shared, TableShape runs, TableShape counters)
{
	bool found;
	Anchor *anchor = GetNamedDSMSegment("skgen", sizeof(Anchor), init_anchor, &found);
	dsa_area *area;

	LWLockRegisterTranche(anchor->tranche, "skgen");

	LWLockAcquire(&anchor->lock, LW_EXCLUSIVE);
	area = anchor->created ? dsa_attach(anchor->area) : dsa_create(anchor->tranche);
	shared->runs = open_table(anchor, area, runs, &anchor->runs);
	shared->counters = open_table(anchor, area, counters, &anchor->counters);
	if (!anchor->created)
	{
		dsa_pin(area);
		anchor->area = dsa_get_handle(area);
		anchor->created = true;
	}
	dsa_pin_mapping(area);
	LWLockRelease(&anchor->lock);

	shared->totals = &anchor->totals;
}

/* Call once in a backend.  An error leaves shared->totals as it was. */
void
shared_area_attach(SharedArea *shared, TableShape runs, TableShape counters)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	PG_TRY();
	{
		attach(shared, runs, counters);
	}
	PG_CATCH();
	{
		shared_area_rethrow(caller);
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
}

/* In PG_CATCH: if memory ran out, say what it was for. */
void
shared_area_rethrow(MemoryContext caller)
{
	ErrorData *cause;

	if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_INSUFFICIENT_RESOURCES)
		PG_RE_THROW();

	MemoryContextSwitchTo(caller);
	cause = CopyErrorData();
	FlushErrorState();
	ereport(
		ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
		errmsg("out of shared memory for skgen's counters"),
		errdetail("The server reported: %s.", cause->message),
		errhint(
			"Use fewer partitions in a transaction, lower \"skgen.max_counters\", or give the server more shared memory."));
}
