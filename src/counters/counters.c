/*
 * counters.c
 *		The counters in shared memory: finding, pinning and evicting them.
 *
 * Nothing here is needed for safety once a transaction has ended: a counter
 * that no one has pinned can go at any time, and is loaded again from its
 * stored offset, skipping a block at most.  What must never happen is two
 * counters for one partition.  So pins are taken under the hash table's lock,
 * and an entry is removed only under that lock and with no pins.
 */
#include "postgres.h"

#include <sys/stat.h>

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/syscache.h"

#include "counters/counters.h"
#include "counters/parking.h"
#include "counters/shared_area.h"

#define NO_SERIAL 0

typedef struct Totals
{
	pg_atomic_uint32 counters;
	pg_atomic_uint32 orphans; /* at most this many counters have lost their run */
	pg_atomic_uint32 last_serial;
	pg_atomic_uint64 reservations; /* how many have been made */
	pg_atomic_uint64 last_evicted; /* no later one has lost its counter */
} Totals;

static int max_counters = 2000000;

static Totals *totals; /* NULL until attached */
static dshash_table *runs;
static dshash_table *counters;
static uint64 my_incarnation;
static Oid tidied_for; /* the catalog at the last forget_dropped_runs() */

void
counters_init(void)
{
	DefineCustomIntVariable("skgen.max_counters",
							"Sets how many partitions have a counter in shared memory.",
							"Idle counters are evicted to make room for new ones.",
							&max_counters, max_counters, 1, PG_INT32_MAX, PGC_SIGHUP, 0,
							NULL, NULL, NULL);
}

/*
 * A dropped database's OID can come back, even with the same run ids if both
 * were cloned.  No catalog tells the two apart, but the PG_VERSION file, made
 * with the database and never touched again, does.
 */
static uint64
database_incarnation(void)
{
	char *path = psprintf("%s/PG_VERSION", DatabasePath);
	struct stat file;

	if (stat(path, &file) != 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not stat file \"%s\": %m", path));
	return ((uint64) file.st_mtim.tv_sec * 1000000000 + file.st_mtim.tv_nsec) ^
		   ((uint64) file.st_ino << 32);
}

static void
attach(void)
{
	static const TableShape shapes[] = {{sizeof(RunKey), sizeof(SharedRun)},
										{offsetof(Counter, pins), sizeof(Counter)}};
	SharedArea area = {0};

	if (totals != NULL)
		return;

	my_incarnation = database_incarnation();
	parking_attach();
	shared_area_attach(&area, AREA_COUNTERS, sizeof(Totals), lengthof(shapes), shapes);
	runs = area.tables[0];
	counters = area.tables[1];
	totals = area.header;
}

/* Raise a mark, keeping COUNTER_UNLOADED as it is.  True if it moved. */
bool
mark_raise(pg_atomic_uint64 *mark, uint64 value)
{
	uint64 seen = pg_atomic_read_u64(mark);

	while ((seen & ~COUNTER_UNLOADED) < value)
		if (pg_atomic_compare_exchange_u64(mark, &seen,
										   value | (seen & COUNTER_UNLOADED)))
			return true;
	return false;
}

/*
 * Start a pinned counter at the offset that was read after pinning it.  Only
 * the first of several loaders counts: a later one may have read an offset that
 * the first has since written ahead.
 */
void
counter_load(Counter *counter, int64 stored)
{
	uint64 seen = pg_atomic_read_u64(&counter->used);

	while ((seen & COUNTER_UNLOADED) != 0)
		if (pg_atomic_compare_exchange_u64(
				&counter->used, &seen, Max(seen & ~COUNTER_UNLOADED, (uint64) stored)))
			break;
}

/* A commit that ended at this point in WAL has stored an offset. */
void
counter_note_commit(SharedRun *run, Counter *counter, int64 offset, XLogRecPtr end)
{
	mark_raise(&run->commit_end, end);
	pg_write_barrier();
	mark_raise(&counter->committed, offset);
}

/* A point in WAL past the commit behind a "committed" mark that was just read. */
pg_attribute_hot XLogRecPtr
counters_commit_end(SharedRun *run)
{
	pg_read_barrier();
	return pg_atomic_read_u64(&run->commit_end);
}

/* Call after inserting the row. */
void
counter_note_reservation(SharedRun *run, Counter *counter, int64 reserved)
{
	mark_raise(&run->last_reservation,
			   pg_atomic_add_fetch_u64(&totals->reservations, 1));
	mark_raise(&counter->reserved, reserved);
}

/* A scan that begins after this call sees the reservations up to that number. */
uint64
counters_last_reservation(void)
{
	attach();
	pg_memory_barrier();
	return pg_atomic_read_u64(&totals->reservations);
}

/* Each later reservation has an offset in its place, or its counter in memory. */
uint64
counters_last_evicted_reservation(void)
{
	attach();
	return pg_atomic_read_u64(&totals->last_evicted);
}

/* The number of a run's last reservation, or a later one. */
uint64
counters_last_reservation_of(const RunKey *key)
{
	SharedRun *run;
	uint64 number = 0;
	uint64 evicted;

	attach();
	run = dshash_find(runs, key, false);
	if (run != NULL)
	{
		number = pg_atomic_read_u64(&run->last_reservation);
		dshash_release_lock(runs, run);
	}
	evicted = counters_last_evicted_reservation();
	return Max(number, evicted);
}

/* Pages from this one on may hold reservations that their writers did not delete. */
void
counters_leave_pages(SharedRun *run, BlockNumber first)
{
	uint32 seen = pg_atomic_read_u32(&run->unswept);

	while (first < seen && !pg_atomic_compare_exchange_u32(&run->unswept, &seen, first))
		continue;
}

/*
 * Take on some of those pages, and return the first, or InvalidBlockNumber.  A pass
 * goes on to the table's end before the next begins, or frequent rollbacks could
 * keep it from the later pages.  A race costs only a page swept twice, or later.
 */
BlockNumber
counters_take_pages(SharedRun *run, BlockNumber count)
{
	BlockNumber first = pg_atomic_read_u32(&run->sweep_at);

	if (first == InvalidBlockNumber)
		first = pg_atomic_exchange_u32(&run->unswept, InvalidBlockNumber);
	if (first != InvalidBlockNumber)
		pg_atomic_write_u32(&run->sweep_at, first + count);
	return first;
}

/* The table ends before this page, which follows those just taken. */
void
counters_end_pass(SharedRun *run, BlockNumber next)
{
	pg_atomic_compare_exchange_u32(&run->sweep_at, &next, InvalidBlockNumber);
}

static bool
is_idle(pg_atomic_uint32 *pins)
{
	return pg_atomic_read_u32(pins) == 0;
}

void
counters_unpin(pg_atomic_uint32 *pins)
{
	pg_atomic_fetch_sub_u32(pins, 1);
}

/* The counter goes first, since its run must be pinned for as long as it is. */
void
counters_unpin_both(SharedRun *run, Counter *counter)
{
	counters_unpin(&counter->pins);
	counters_unpin(&run->pins);
}

/* The counter, under the table's lock, or NULL if it is not in memory. */
static Counter *
lock_counter(uint32 serial, int64 partition)
{
	Counter key = {.partition = partition, .run_serial = serial};

	return dshash_find(counters, &key, false);
}

/*
 * Both entries are there, being pinned.  Find them first, so that an error leaves
 * both pins as they were.  No one locks the two tables in the other order.
 */
static void
unpin_parked(const RunKey *key, int64 partition)
{
	SharedRun *run = dshash_find(runs, key, false);
	Counter *counter = lock_counter(run->serial, partition);

	counters_unpin_both(run, counter);
	dshash_release_lock(counters, counter);
	dshash_release_lock(runs, run);
}

/* A run is pinned only by live backends, so its database cannot have been dropped. */
static bool
is_left_over(SharedRun *run)
{
	return run->incarnation != my_incarnation && is_idle(&run->pins);
}

/* Call while the entry is locked, so before anyone can load its counters again. */
static void
note_run_evicted(SharedRun *run)
{
	mark_raise(&totals->last_evicted, pg_atomic_read_u64(&run->last_reservation));
}

static void
remove_counter(dshash_seq_status *scan, Counter *counter)
{
	if (counter_reserved(counter) > counter_committed(counter))
		mark_raise(&totals->last_evicted, counters_last_reservation());
	dshash_delete_current(scan);
	pg_atomic_fetch_sub_u32(&totals->counters, 1);
}

/* Second chance: true if the entry was not used since it was last asked. */
static bool
lost_its_chance(bool *recently_used)
{
	bool was_used = *recently_used;

	*recently_used = false;
	return !was_used;
}

/* Evict idle entries, all or only the stale ones.  Returns how many counters stay. */
static int64
evict(bool all)
{
	dshash_seq_status scan;
	SharedRun *run;
	Counter *counter;
	int64 kept = 0;

	parking_clear(unpin_parked);
	dshash_seq_init(&scan, counters, true);
	while ((counter = dshash_seq_next(&scan)) != NULL)
		if (is_idle(&counter->pins) &&
			(lost_its_chance(&counter->recently_used) || all))
			remove_counter(&scan, counter);
		else
			kept++;
	dshash_seq_term(&scan);

	dshash_seq_init(&scan, runs, true);
	while ((run = dshash_seq_next(&scan)) != NULL)
		if (is_idle(&run->pins) && lost_its_chance(&run->recently_used))
		{
			note_run_evicted(run);
			dshash_delete_current(&scan);
		}
	dshash_seq_term(&scan);
	return kept;
}

static bool
is_full(void)
{
	return pg_atomic_read_u32(&totals->counters) >= (uint32) max_counters;
}

/*
 * A sweep is no snapshot.  Others may refill what it frees, and a backend that
 * moves to another counter meanwhile is seen to hold both.  So give up only when
 * two sweeps in a row have each found a whole table's worth pinned.
 */
static void
make_room(void)
{
	int futile_sweeps = 0;

	if (is_full())
		evict(false);

	while (is_full())
	{
		CHECK_FOR_INTERRUPTS();
		futile_sweeps = evict(true) >= max_counters ? futile_sweeps + 1 : 0;
		if (futile_sweeps == 2)
			ereport(
				ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("too many partitions are in use at once"),
				errdetail("Open transactions hold all %d counters.", max_counters),
				errhint(
					"Use fewer partitions in a transaction, or raise \"skgen.max_counters\"."));
	}
}

static void *
find_or_insert(dshash_table *table, const void *key, bool *found)
{
	MemoryContext caller = CurrentMemoryContext;
	void *volatile entry = NULL;

	PG_TRY();
	{
		entry = dshash_find_or_insert(table, key, found);
	}
	PG_CATCH();
	{
		shared_area_rethrow(caller);
	}
	PG_END_TRY();
	return entry;
}

/* Call once a transaction has let go of its pins, so that the next one finds room. */
void
counters_relieve_memory(void)
{
	static uint32 relieved;

	if (counters != NULL && shared_area_ran_out(&relieved))
		evict(false);
}

static int
compare_serials(const void *a, const void *b)
{
	return list_oid_cmp(a, b);
}

/* Remove the counters whose runs are no longer in memory. */
static void
sweep_orphans(void)
{
	uint32 last_serial = pg_atomic_read_u32(&totals->last_serial);
	List *live = list_make1_oid(NO_SERIAL);
	dshash_seq_status scan;
	SharedRun *run;
	Counter *counter;

	pg_atomic_write_u32(&totals->orphans, 0);
	dshash_seq_init(&scan, runs, false);
	while ((run = dshash_seq_next(&scan)) != NULL)
		live = lappend_oid(live, run->serial);
	dshash_seq_term(&scan);
	list_sort(live, list_oid_cmp);

	dshash_seq_init(&scan, counters, true);
	while ((counter = dshash_seq_next(&scan)) != NULL)
	{
		ListCell wanted = {.oid_value = counter->run_serial};

		if (counter->run_serial <= last_serial && is_idle(&counter->pins) &&
			bsearch(&wanted, live->elements, list_length(live), sizeof(ListCell),
					compare_serials) == NULL)
			remove_counter(&scan, counter);
	}
	dshash_seq_term(&scan);
}

/*
 * Remove these runs, except for any that are pinned.  Nothing can reach their
 * counters then.  Finding those takes a pass over all counters, which waits
 * until it will free a fair share.
 */
pg_attribute_hot void
counters_forget(List *run_keys)
{
	uint32 orphans = 0;
	ListCell *cell;

	if (run_keys == NIL)
		return;

	attach();
	parking_clear(unpin_parked);
	foreach (cell, run_keys)
	{
		SharedRun *run = dshash_find(runs, lfirst(cell), true);

		if (run != NULL && is_idle(&run->pins))
		{
			orphans = pg_atomic_add_fetch_u32(&totals->orphans,
											  (int32) pg_atomic_read_u32(&run->loads));
			note_run_evicted(run);
			dshash_delete_entry(runs, run);
		}
		else if (run != NULL)
			dshash_release_lock(runs, run);
	}

	if (orphans > 0 && orphans >= pg_atomic_read_u32(&totals->counters) / 8)
		sweep_orphans();
}

/* Nothing tells skgen when a database or the extension is dropped, so it looks. */
static void
forget_dropped_runs(Oid catalog)
{
	List *keys = NIL;
	dshash_seq_status scan;
	SharedRun *run;
	ListCell *cell;

	dshash_seq_init(&scan, runs, false);
	while ((run = dshash_seq_next(&scan)) != NULL)
		if (run->key.database != MyDatabaseId || run->key.catalog != catalog ||
			is_left_over(run))
			keys = lappend(keys,
						   memcpy(palloc(sizeof(RunKey)), &run->key, sizeof(RunKey)));
	dshash_seq_term(&scan);

	foreach (cell, keys)
	{
		const RunKey *key = lfirst(cell);

		if (key->database != MyDatabaseId &&
			SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(key->database)))
			keys = foreach_delete_current(keys, cell);
	}
	counters_forget(keys);
	tidied_for = catalog;
}

static uint32
new_serial(void)
{
	uint32 serial;

	do
		serial = pg_atomic_add_fetch_u32(&totals->last_serial, 1);
	while (serial == NO_SERIAL);
	return serial;
}

SharedRun *
counters_pin_run(const RunKey *key)
{
	SharedRun *run;
	bool found;

	attach();
	run = dshash_find(runs, key, false);
	if (run != NULL && run->incarnation != my_incarnation)
	{
		dshash_release_lock(runs, run);
		run = NULL;
	}

	if (run == NULL)
	{
		if (tidied_for != key->catalog)
			forget_dropped_runs(key->catalog);

		run = find_or_insert(runs, key, &found);
		if (!found || is_left_over(run))
		{
			run->incarnation = my_incarnation;
			run->serial = new_serial();
			pg_atomic_init_u32(&run->pins, 0);
			pg_atomic_init_u32(&run->loads, 0);
			pg_atomic_init_u64(&run->turn, 0);
			pg_atomic_init_u64(&run->commit_end, 0);
			pg_atomic_init_u64(&run->last_reservation, 0);
			pg_atomic_init_u32(&run->unswept, 0);
			pg_atomic_init_u32(&run->sweep_at, InvalidBlockNumber);
		}
	}

	run->recently_used = true;
	pg_atomic_fetch_add_u32(&run->pins, 1);
	dshash_release_lock(runs, run);
	return run;
}

/* The counter may not be loaded yet. */
Counter *
counters_pin(SharedRun *run, int64 partition)
{
	Counter *counter = lock_counter(run->serial, partition);
	bool found = true;

	if (counter == NULL)
	{
		Counter key = {.partition = partition, .run_serial = run->serial};

		make_room();
		counter = find_or_insert(counters, &key, &found);
	}

	if (!found)
	{
		pg_atomic_init_u32(&counter->pins, 0);
		pg_atomic_init_u64(&counter->used, COUNTER_UNLOADED);
		pg_atomic_init_u64(&counter->reserved, 0);
		pg_atomic_init_u64(&counter->committed, 0);
		counter->renewed_at = 0;
		counter->doublings = 0;
		pg_atomic_fetch_add_u32(&totals->counters, 1);
		pg_atomic_fetch_add_u32(&run->loads, 1);
	}

	/* A sweep over many partitions, once each, must not push out the busy ones. */
	counter->recently_used = found;
	pg_atomic_fetch_add_u32(&counter->pins, 1);
	dshash_release_lock(counters, counter);
	return counter;
}

/* The serial of a run that is in memory, else NO_SERIAL. */
static uint32
find_serial(const RunKey *key, bool even_left_over)
{
	SharedRun *run;
	uint32 serial = NO_SERIAL;

	attach();
	run = dshash_find(runs, key, false);
	if (run != NULL)
	{
		if (even_left_over || !is_left_over(run))
			serial = run->serial;
		dshash_release_lock(runs, run);
	}
	return serial;
}

/* A counter's marks, if it is loaded.  Loads nothing. */
bool
counters_peek_marks(const RunKey *key, int64 partition, CounterMarks *marks)
{
	Counter *counter = lock_counter(find_serial(key, false), partition);
	bool loaded;

	if (counter == NULL)
		return false;

	loaded = counter_is_loaded(counter);
	if (loaded)
	{
		marks->used = counter_used(counter);
		marks->reserved = counter_reserved(counter);
		marks->committed = counter_committed(counter);
	}
	dshash_release_lock(counters, counter);
	return loaded;
}

/*
 * Catch up with an offset from elsewhere.  Its row must be inserted already:
 * then a counter that is not there yet will read it.
 */
void
counters_raise(const RunKey *key, int64 partition, int64 used)
{
	Counter *counter = lock_counter(find_serial(key, true), partition);

	if (counter != NULL)
	{
		mark_raise(&counter->used, used);
		dshash_release_lock(counters, counter);
	}
}

/*
 * The offsets that a run's counters wrote may be gone: have them write new
 * ones.  With no key, do so for all, which is harmless for other databases, and
 * outdate every copy of the reservations.
 */
void
counters_distrust_offsets(const RunKey *key)
{
	uint32 serial = key != NULL ? find_serial(key, true) : NO_SERIAL;
	dshash_seq_status scan;
	Counter *counter;

	if (key != NULL && serial == NO_SERIAL)
		return;

	attach();
	if (key == NULL)
		mark_raise(&totals->last_evicted,
				   pg_atomic_add_fetch_u64(&totals->reservations, 1));

	dshash_seq_init(&scan, counters, false);
	while ((counter = dshash_seq_next(&scan)) != NULL)
		if (key == NULL || counter->run_serial == serial)
		{
			/* Its eviction will no longer show that it had a reservation. */
			if (pg_atomic_exchange_u64(&counter->reserved, 0) > 0)
				mark_raise(&totals->last_evicted, counters_last_reservation());
			pg_atomic_write_u64(&counter->committed, 0);
		}
	dshash_seq_term(&scan);
}
