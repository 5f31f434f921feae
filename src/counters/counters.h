/*
 * counters.h
 *		The counters in shared memory.
 */
#ifndef SKGEN_COUNTERS_H
#define SKGEN_COUNTERS_H

#include "access/xlogdefs.h"
#include "nodes/pg_list.h"
#include "port/atomics.h"
#include "storage/block.h"

/*
 * A clone shares run ids with its template, and a restore with its source.
 *
 * "catalog" is the reservations table.  That is made anew by each attempt to update
 * from 1.0.0, so the counters of one that was rolled back, which the old library
 * may have overtaken since, are never found again.
 */
typedef struct RunKey
{
	Oid database;
	Oid catalog;
	int64 run_id;
} RunKey;

/* What the counters of one run share. */
typedef struct SharedRun
{
	RunKey key;
	uint64 incarnation; /* of the database */
	uint32 serial;		/* stands for the key in its counters */
	pg_atomic_uint32 pins;
	pg_atomic_uint32 loads; /* counters made for it, evicted ones included */
	bool recently_used;
	pg_atomic_uint64 turn;		 /* of round-robin */
	pg_atomic_uint64 commit_end; /* of the last commit to raise a counter's mark */
	pg_atomic_uint64 last_reservation; /* its number, or 0 */

	/* Pages of the reservations table, or InvalidBlockNumber. */
	pg_atomic_uint32 unswept;  /* where the next pass for left-over rows must start */
	pg_atomic_uint32 sweep_at; /* how far the current one has got */
} SharedRun;

/*
 * One partition's counter.  With the hash table's header it fills exactly one
 * cache line.  Its three marks count keys from the start of the partition.
 * Reach them only through the functions below.
 */
typedef struct Counter
{
	int64 partition;
	uint32 run_serial; /* the hash key ends here */
	pg_atomic_uint32 pins;

	pg_atomic_uint64 used;		/* handed out; can pass the end of a full partition */
	pg_atomic_uint64 reserved;	/* within a reservation, which no rollback undoes */
	pg_atomic_uint64 committed; /* within an offset whose commit has finished */

	/* Hints, read and written without a lock. */
	uint32 renewed_at; /* in milliseconds, wrapping */
	uint8 doublings;   /* of the block */
	bool recently_used;
} Counter;

typedef struct CounterMarks
{
	int64 used;
	int64 reserved;
	int64 committed;
} CounterMarks;

/* Set in "used" until the stored offset has been read into it. */
#define COUNTER_UNLOADED (UINT64CONST(1) << 63)

static inline bool
counter_is_loaded(Counter *counter)
{
	return (pg_atomic_read_u64(&counter->used) & COUNTER_UNLOADED) == 0;
}

extern bool mark_raise(pg_atomic_uint64 *mark, uint64 value);

/* The counter must be loaded. */
static inline int64
counter_used(Counter *counter)
{
	return (int64) pg_atomic_read_u64(&counter->used);
}

static inline int64
counter_reserved(Counter *counter)
{
	return (int64) pg_atomic_read_u64(&counter->reserved);
}

static inline int64
counter_committed(Counter *counter)
{
	return (int64) pg_atomic_read_u64(&counter->committed);
}

/* Count one more key as used, and return how many were before. */
static inline int64
counter_take_one(Counter *counter)
{
	return (int64) pg_atomic_fetch_add_u64(&counter->used, 1);
}

/* Count more keys as used, if *used were before.  If not, correct *used. */
static inline bool
counter_take_after(Counter *counter, int64 *used, int64 count)
{
	return pg_atomic_compare_exchange_u64(&counter->used, (uint64 *) used,
										  *used + count);
}

/* True if the mark moved. */
static inline bool
counter_raise_used(Counter *counter, int64 used)
{
	return mark_raise(&counter->used, used);
}

extern void counter_load(Counter *counter, int64 stored);
extern void counter_note_commit(SharedRun *run, Counter *counter, int64 offset,
								XLogRecPtr end);
extern XLogRecPtr counters_commit_end(SharedRun *run);

/* Reservations are numbered from 1, across all databases. */
extern void counter_note_reservation(SharedRun *run, Counter *counter, int64 reserved);
extern uint64 counters_last_reservation(void);
extern uint64 counters_last_evicted_reservation(void);
extern uint64 counters_last_reservation_of(const RunKey *key);

extern void counters_leave_pages(SharedRun *run, BlockNumber first);
extern BlockNumber counters_take_pages(SharedRun *run, BlockNumber count);
extern void counters_end_pass(SharedRun *run, BlockNumber next);

/* A pinned entry stays where it is.  A counter's run must be pinned too. */
extern SharedRun *counters_pin_run(const RunKey *key);
extern Counter *counters_pin(SharedRun *run, int64 partition);
extern void counters_unpin(pg_atomic_uint32 *pins);
extern void counters_unpin_both(SharedRun *run, Counter *counter);

/* For pins that were parked.  Every client reads the run, so spare it a write. */
static inline Counter *
counters_reuse(SharedRun *run, Counter *counter)
{
	if (unlikely(!run->recently_used))
		run->recently_used = true;
	counter->recently_used = true;
	return counter;
}

extern bool counters_peek_marks(const RunKey *key, int64 partition,
								CounterMarks *marks);
extern void counters_raise(const RunKey *key, int64 partition, int64 used);
extern void counters_distrust_offsets(const RunKey *key);
extern void counters_forget(List *run_keys);
extern void counters_relieve_memory(void);
extern void counters_init(void);

#endif /* SKGEN_COUNTERS_H */
