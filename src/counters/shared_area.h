/*
 * shared_area.h
 *		Areas of dynamic shared memory.
 */
#ifndef SKGEN_SHARED_AREA_H
#define SKGEN_SHARED_AREA_H

#include "lib/dshash.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/dsa.h"

#include "compat.h"

#define SHARED_AREA_MAX_TABLES 2

typedef enum AreaId
{
	AREA_COUNTERS,
	AREA_PARKING,
	AREA_FENCES,
	AREA_LEDGER,
	AREA_CITUS,
	NUMBER_OF_AREAS
} AreaId;

/* A hash table's entries start with their key, which is compared as bytes. */
typedef struct TableShape
{
	size_t key_size;
	size_t entry_size;
} TableShape;

/* This backend's view of an area.  It starts out zeroed. */
typedef struct SharedArea
{
	void *header; /* zeroed when the area was made; NULL until attached */
	dsa_area *dsa;
	int tranche; /* for LWLocks in the area */
	dshash_table *tables[SHARED_AREA_MAX_TABLES];
} SharedArea;

/* For an array of MaxBackends.  When a backend ends, its slot passes to another. */
static inline int
my_process_slot(void)
{
	int slot = (int) (MyProc - ProcGlobal->allProcs);

	Assert(slot < MaxBackends);
	return slot;
}

extern void shared_area_attach(SharedArea *area, AreaId id, size_t header_size,
							   int ntables, const TableShape *shapes);
extern bool shared_area_ran_out(uint32 *known_failures);
extern NEVER_RETURNS void shared_area_rethrow(MemoryContext caller);

#endif /* SKGEN_SHARED_AREA_H */
