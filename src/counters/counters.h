/*
 * counters.h
 *		The counters in shared memory.
 */
#ifndef SKGEN_COUNTERS_H
#define SKGEN_COUNTERS_H

#include "access/xlogdefs.h"
#include "nodes/pg_list.h"
#include "port/atomics.h"

/* A clone shares run ids with its template, and a restore with its source. */
typedef struct RunKey
{
	Oid database;
	Oid offsets_table;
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
	pg_atomic_uint64 reserved;	/* within an offset that no rollback can undo */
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

static inline void
counter_raise_reserved(Counter *counter, int64 reserved)
{
	mark_raise(&counter->reserved, reserved);
}

extern void counter_load(Counter *counter, int64 stored);
extern void counter_note_commit(SharedRun *run, Counter *counter, int64 offset,
								XLogRecPtr end);
extern XLogRecPtr counters_commit_end(SharedRun *run);

/* A pinned entry stays where it is.  A counter's run must be pinned too. */
extern SharedRun *counters_pin_run(const RunKey *key);
extern Counter *counters_pin(SharedRun *run, int64 partition);
extern void counters_unpin(pg_atomic_uint32 *pins);

extern bool counters_peek_marks(const RunKey *key, int64 partition,
								CounterMarks *marks);
extern void counters_raise(const RunKey *key, int64 partition, int64 used);
extern void counters_distrust_offsets(const RunKey *key);
extern void counters_forget(List *run_keys);
extern void counters_relieve_memory(void);
extern void counters_init(void);

#endif /* SKGEN_COUNTERS_H */
