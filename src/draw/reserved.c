/*
 * reserved.c
 *		Looks reservations up by partition, in a copy that each backend keeps.
 *
 * The table has no index, and a scan for each counter that is loaded would take
 * quadratic time.  But a copy seldom needs renewing.  A reservation made since the
 * copy went through a counter, and until that counter leaves memory, no one loads
 * the partition.  So counters.c numbers the reservations, and tells the number of
 * the last one that an evicted counter may have taken with it.
 *
 * A reservation that has been deleted since the copy does no harm: an offset as
 * large has taken its place.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "utils/memutils.h"

#include "draw/claims.h"
#include "draw/reserved.h"

#define FIRST_ROOM 8

static struct
{
	MemoryContext context;
	Oid table;			   /* InvalidOid if there is no copy */
	uint64 made_after;	   /* how many reservations */
	TimestampTz statement; /* the only one that it serves, or 0 */
	ReservationSet rows;
} copy;

static ReservationSet truncated;

static int
by_partition(const void *left, const void *right)
{
	const Reservation *a = left;
	const Reservation *b = right;

	if (a->run_id != b->run_id)
		return a->run_id < b->run_id ? -1 : 1;
	return (a->partition > b->partition) - (a->partition < b->partition);
}

/* Add an item, or merge it into the last one if that is of the same partition. */
void
reservation_set_add(ReservationSet *set, Reservation reservation)
{
	if (set->items == NULL)
		*set = (ReservationSet){.items = palloc(FIRST_ROOM * sizeof(Reservation)),
								.room = FIRST_ROOM};

	if (set->count > 0 && by_partition(&set->items[set->count - 1], &reservation) == 0)
	{
		Reservation *last = &set->items[set->count - 1];

		last->used = Max(last->used, reservation.used);
		return;
	}

	if (set->count == set->room)
	{
		set->items = repalloc_huge(set->items, 2 * set->room * sizeof(Reservation));
		set->room *= 2;
	}
	set->items[set->count++] = reservation;
}

/* Leave the largest item of each partition, in order. */
void
reservation_set_sort(ReservationSet *set)
{
	size_t count = set->count;

	if (count < 2)
		return;
	qsort(set->items, count, sizeof(Reservation), by_partition);
	set->count = 0;
	for (size_t i = 0; i < count; i++)
		reservation_set_add(set, set->items[i]);
}

void
reservation_set_free(ReservationSet *set)
{
	if (set->items != NULL)
		pfree(set->items);
	*set = (ReservationSet){0};
}

/* How many items of a sorted set come before a partition. */
static size_t
count_before(const ReservationSet *set, const Reservation *wanted)
{
	size_t low = 0;
	size_t high = set->count;

	while (low < high)
	{
		size_t middle = low + (high - low) / 2;

		if (by_partition(&set->items[middle], wanted) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* What a sorted set has for a partition, or 0. */
static int64
reservation_set_largest(const ReservationSet *set, int64 run_id, int64 partition)
{
	Reservation wanted = {.run_id = run_id, .partition = partition};
	size_t i = count_before(set, &wanted);

	return i < set->count && by_partition(&set->items[i], &wanted) == 0
			   ? set->items[i].used
			   : 0;
}

/* Add all of a table's rows to a set, whose memory is in that context. */
static void
read_rows(Relation table, ReservationSet *set, MemoryContext context)
{
	ReservationScan scan;
	Reservation reservation;
	MemoryContext caller;

	reservations_begin_reading(&scan, table);
	caller = MemoryContextSwitchTo(context);
	while (reservations_next(&scan, &reservation))
		reservation_set_add(set, reservation);
	MemoryContextSwitchTo(caller);
	reservations_end(&scan);
	reservation_set_sort(set);
}

static void
make_copy(void)
{
	Relation table = reservations_open(AccessShareLock);

	if (copy.context == NULL)
		copy.context = AllocSetContextCreate(TopMemoryContext, "skgen reservations",
											 ALLOCSET_SMALL_SIZES);
	copy.table = InvalidOid;
	copy.rows = (ReservationSet){0};
	MemoryContextReset(copy.context);

	/* A standby's reservations come through no counter, and so are not numbered. */
	copy.statement = RecoveryInProgress() ? GetCurrentStatementStartTimestamp() : 0;
	copy.made_after = counters_last_reservation();
	read_rows(table, &copy.rows, copy.context);

	/* A rollback may bring back rows that we could not see, so do not keep this copy.
	 */
	if (!reservations_are_rewritten(table))
		copy.table = RelationGetRelid(table);
	table_close(table, AccessShareLock);
}

/* A copy that was made after the reservation with that number. */
static const ReservationSet *
copy_after(uint64 number)
{
	if (copy.table != reservations_relid() || copy.made_after < number ||
		(copy.statement != 0 &&
		 (copy.statement != GetCurrentStatementStartTimestamp() ||
		  !RecoveryInProgress())))
		make_copy();
	return &copy.rows;
}

/* A partition's largest reservation, or 0.  It may miss those of a live counter. */
int64
reserved_largest(int64 run_id, int64 partition)
{
	return reservation_set_largest(copy_after(counters_last_evicted_reservation()),
								   run_id, partition);
}

static void
forget_truncated(void *arg)
{
	truncated = (ReservationSet){0};
}

/*
 * Call before truncating the offsets or the reservations.  A counter outlives a
 * rollback, so one that is loaded meanwhile must start beyond the rows that return.
 */
void
reserved_keep_truncated(Relation table)
{
	MemoryContextCallback *at_end =
		MemoryContextAllocZero(TopTransactionContext, sizeof(MemoryContextCallback));

	at_end->func = forget_truncated;
	MemoryContextRegisterResetCallback(TopTransactionContext, at_end);
	read_rows(table, &truncated, TopTransactionContext);
}

/* The largest row of a partition that this transaction has truncated, or 0. */
int64
reserved_truncated(int64 run_id, int64 partition)
{
	return reservation_set_largest(&truncated, run_id, partition);
}

/* The largest reservation of each of these partitions that has one, in order. */
ReservationSet
reserved_between(int64 run_id, int64 first_partition, int64 last_partition)
{
	Reservation first = {.run_id = run_id, .partition = first_partition};
	RunKey run = claims_run_key(run_id);
	ReservationSet found = {0};
	const ReservationSet *all;

	/* Asking the counter spares a new copy whenever another partition has moved. */
	if (first_partition == last_partition)
	{
		CounterMarks marks = {0};

		counters_peek_marks(&run, first_partition, &marks);
		first.used = reserved_largest(run_id, first_partition);
		first.used = Max(first.used, marks.reserved);
		if (first.used > 0)
			reservation_set_add(&found, first);
		return found;
	}

	all = copy_after(counters_last_reservation_of(&run));
	for (size_t i = count_before(all, &first);
		 i < all->count && all->items[i].run_id == run_id &&
		 all->items[i].partition <= last_partition;
		 i++)
		reservation_set_add(&found, all->items[i]);
	return found;
}
