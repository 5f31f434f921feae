/*
 * shared_area.c
 *		Sets up areas of dynamic shared memory.
 *
 * The first backend to need an area creates it, so skgen needs no preloading.
 * It lasts until the server stops or crashes, and so can outlast the library
 * that made it.
 */
#include "postgres.h"

#include "storage/lwlock.h"
#include "utils/memutils.h"

#include "counters/shared_area.h"

/*
 * Raise the number in any release that changes a structure in shared memory, so
 * that two layouts never meet.  That release's update script must also shut the
 * older library out, or each would keep a counter for the same partition.
 */
#define ANCHOR_NAME "skgen, layout 2"

typedef struct AreaHandles
{
	dsa_pointer header; /* invalid until the area has been made */
	dshash_table_handle tables[SHARED_AREA_MAX_TABLES];
} AreaHandles;

/* Leads to the rest.  Before PostgreSQL 17 it must stay under 1 kB. */
typedef struct Anchor
{
	LWLock lock;
	int tranche;
	bool has_dsa;
	dsa_handle dsa;
	AreaHandles areas[NUMBER_OF_AREAS];
} Anchor;

/* All areas are in one DSA, since each mapping slows a connection's first draw. */
static Anchor *anchor;
static dsa_area *dsa;

static uint32 failures; /* to get memory, in this backend */

static void
init_anchor(void *memory)
{
	Anchor *made = memset(memory, 0, sizeof(Anchor));

	made->tranche = LWLockNewTrancheId();
	LWLockInitialize(&made->lock, made->tranche);
}

static dsa_area *
open_dsa(void)
{
	dsa_area *opened;

	if (anchor->has_dsa)
		opened = dsa_attach(anchor->dsa);
	else
	{
		opened = dsa_create(anchor->tranche);
		dsa_pin(opened);
		anchor->dsa = dsa_get_handle(opened);
		anchor->has_dsa = true;
	}
	dsa_pin_mapping(opened);
	return opened;
}

static dshash_table *
open_table(TableShape shape, dshash_table_handle *handle, bool exists)
{
	dshash_parameters parameters = {.key_size = shape.key_size,
									.entry_size = shape.entry_size,
									.tranche_id = anchor->tranche,
									DSHASH_BYTEWISE_KEYS};
	dshash_table *table;

	if (exists)
		return dshash_attach(dsa, &parameters, *handle, NULL);

	table = dshash_create(dsa, &parameters, NULL);
	*handle = dshash_get_hash_table_handle(table);
	return table;
}

static void
attach(SharedArea *area, AreaId id, size_t header_size, int ntables,
	   const TableShape *shapes)
{
	AreaHandles *handles;
	bool exists;

	if (anchor == NULL)
	{
		anchor = GetNamedDSMSegment(ANCHOR_NAME, sizeof(Anchor), init_anchor, &exists);
		LWLockRegisterTranche(anchor->tranche, "skgen");
	}

	LWLockAcquire(&anchor->lock, LW_EXCLUSIVE);
	if (dsa == NULL)
		dsa = open_dsa();
	handles = &anchor->areas[id];
	exists = DsaPointerIsValid(handles->header);
	for (int i = 0; i < ntables; i++)
		area->tables[i] = open_table(shapes[i], &handles->tables[i], exists);
	if (!exists)
		handles->header = dsa_allocate0(dsa, header_size);
	LWLockRelease(&anchor->lock);

	area->dsa = dsa;
	area->tranche = anchor->tranche;
	area->header = dsa_get_address(dsa, handles->header);
}

/* Call while area->header is NULL.  An error leaves it so. */
void
shared_area_attach(SharedArea *area, AreaId id, size_t header_size, int ntables,
				   const TableShape *shapes)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	Assert(header_size > 0 && ntables <= SHARED_AREA_MAX_TABLES);
	PG_TRY();
	{
		attach(area, id, header_size, ntables, shapes);
	}
	PG_CATCH();
	{
		shared_area_rethrow(caller);
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
}

/* Has memory run out, in any area, since the caller last asked? */
bool
shared_area_ran_out(uint32 *known_failures)
{
	bool ran_out = *known_failures != failures;

	*known_failures = failures;
	return ran_out;
}

/* In PG_CATCH: if memory ran out, say what it was for. */
void
shared_area_rethrow(MemoryContext caller)
{
	ErrorData *cause;

	if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_INSUFFICIENT_RESOURCES)
		PG_RE_THROW();

	failures++;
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
