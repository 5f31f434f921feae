/*
 * shared_area.h
 *		The dynamic shared memory that holds the counters.
 */
#ifndef SKGEN_SHARED_AREA_H
#define SKGEN_SHARED_AREA_H

#include "lib/dshash.h"
#include "port/atomics.h"

#include "compat.h"

typedef struct SharedTotals
{
	pg_atomic_uint32 counters;
	pg_atomic_uint32 orphans; /* at most this many counters have lost their run */
	pg_atomic_uint32 last_serial;
} SharedTotals;

typedef struct TableShape
{
	size_t key_size;
	size_t entry_size;
} TableShape;

/* This backend's view of the area. */
typedef struct SharedArea
{
	SharedTotals *totals;
	dshash_table *runs;
	dshash_table *counters;
} SharedArea;

extern void shared_area_attach(SharedArea *shared, TableShape runs,
							   TableShape counters);
extern NEVER_RETURNS void shared_area_rethrow(MemoryContext caller);

#endif /* SKGEN_SHARED_AREA_H */
