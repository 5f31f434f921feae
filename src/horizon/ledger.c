/*
 * ledger.c
 *		Records in shared memory where each transaction began to draw.
 *
 * Before its first key from a partition, a transaction notes the key that the
 * counter has come to.  When it ends, it adds its transaction id.  The notes
 * must outlast it, because a snapshot taken just before its commit still sees
 * it as running.
 *
 * Each backend writes a log of its own, so writers share no lock.  A backend's
 * transactions end in order, so a reader goes back through a log only as far as
 * the first one that its snapshot sees as ended.  A log passes to the next
 * backend in the same process slot, which keeps that order.
 *
 * A log is a list of pages.  A page is closed when it is full and its last
 * transaction has ended.  Beyond skgen.horizon_history, the pages that closed
 * first are freed, and their logs remember the last transaction lost.
 *
 * A consumer wants to know which partitions have moved since its last call.
 * For that it starts a new epoch, and each transaction notes the one it ends in.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "storage/lwlock.h"
#include "utils/dsa.h"
#include "utils/guc.h"

#include "catalog/tables.h"
#include "counters/shared_area.h"
#include "horizon/ledger.h"
#include "horizon/snapshots.h"

#define PAGE_KB 4
#define PAGE_BYTES ((size_t) PAGE_KB * 1024)

/*
 * The low bits of a tag hold a NoteKind, or one of the kinds below.  Those mark
 * the end of a transaction, with its epoch for the rest of the tag and its xid
 * for the key.
 */
#define KIND_BITS 3

enum
{
	ENDED = NOTE_ARRIVAL + 1,
	ENDED_WITHOUT_XID, /* carries the log's last xid, so that a search can stop */
};

typedef struct Ending
{
	uint64 xid;
	uint64 epoch;
} Ending;

typedef struct LogPage
{
	dsa_pointer older;
	dsa_pointer newer;
	uint64 start; /* how many entries the log had before this page */
	uint32 count;

	/* Set when the page is closed. */
	uint64 closing; /* counts up across all logs */
	Ending closed_by;

	Note entries[FLEXIBLE_ARRAY_MEMBER];
} LogPage;

#define PAGE_ENTRIES ((PAGE_BYTES - offsetof(LogPage, entries)) / sizeof(Note))

typedef struct Log
{
	LWLock lock;
	dsa_pointer oldest;
	dsa_pointer newest;
	uint64 last_xid;
	Ending lost;	   /* no later transaction has lost a note */
	uint64 lost_up_to; /* how many entries are gone */

	pg_atomic_uint64 first_closing; /* of the oldest page, or 0 if that is open */
} Log;

typedef struct Ledger
{
	pg_atomic_uint64 identity; /* random, or 0 until it is asked for */
	pg_atomic_uint64 epochs_ended;
	pg_atomic_uint64 rests_on; /* the end of the WAL that horizons need */
	pg_atomic_uint64 closings;
	pg_atomic_uint32 closed_pages;
	pg_atomic_uint64 logs[FLEXIBLE_ARRAY_MEMBER]; /* for each process slot */
} Ledger;

/* Where a search stops: at the first of these that is set. */
typedef struct Bound
{
	Snapshot snapshot; /* a transaction that it sees as ended */
	uint64 xmax;
	uint64 epoch;	 /* a transaction that ended before it */
	uint64 position; /* that many entries from the start */
} Bound;

static int history_kb = 4096;

static SharedArea area;
static Ledger *ledger;
static Log *my_log;
static LogPage *my_page; /* its newest, which is never freed */

/* The current transaction. */
static bool has_notes;
static uint32 pages_added;

void
ledger_init(void)
{
	DefineCustomIntVariable(
		"skgen.horizon_history",
		"Sets the shared memory that remembers ended transactions for the horizon.",
		"A snapshot from before the oldest of them cannot have a horizon.", &history_kb,
		history_kb, PAGE_KB, MAX_KILOBYTES, PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
}

static dsa_pointer
allocate(size_t size)
{
	MemoryContext caller = CurrentMemoryContext;
	volatile dsa_pointer memory = InvalidDsaPointer;

	PG_TRY();
	{
		memory = dsa_allocate(area.dsa, size);
	}
	PG_CATCH();
	{
		shared_area_rethrow(caller);
	}
	PG_END_TRY();
	return memory;
}

static inline void *
address(dsa_pointer pointer)
{
	return dsa_get_address(area.dsa, pointer);
}

static void
attach(void)
{
	if (unlikely(ledger == NULL))
	{
		shared_area_attach(
			&area, AREA_LEDGER,
			offsetof(Ledger, logs) + MaxBackends * sizeof(pg_atomic_uint64), 0, NULL);
		ledger = area.header;
	}
}

static inline uint64
current_epoch(void)
{
	return pg_atomic_read_u64(&ledger->epochs_ended) + 1;
}

/* NULL if no backend in that slot has drawn. */
static Log *
log_in_slot(int slot)
{
	dsa_pointer pointer = pg_atomic_read_u64(&ledger->logs[slot]);

	if (!DsaPointerIsValid(pointer))
		return NULL;
	pg_read_barrier();
	return address(pointer);
}

static Log *
open_my_log(void)
{
	int slot = my_process_slot();

	attach();
	if (log_in_slot(slot) == NULL)
	{
		/* A cache line of its own, since the area aligns a block of this size. */
		dsa_pointer pointer = allocate(TYPEALIGN(PG_CACHE_LINE_SIZE, sizeof(Log)));
		Log *log = memset(address(pointer), 0, sizeof(Log));

		LWLockInitialize(&log->lock, area.tranche);
		pg_atomic_init_u64(&log->first_closing, 0);
		pg_write_barrier();
		pg_atomic_write_u64(&ledger->logs[slot], pointer);
	}
	return log_in_slot(slot);
}

static Log *
log_with_oldest_page(void)
{
	uint64 earliest = PG_UINT64_MAX;
	Log *found = NULL;

	for (int slot = 0; slot < MaxBackends; slot++)
	{
		Log *log = log_in_slot(slot);
		uint64 closing = log != NULL ? pg_atomic_read_u64(&log->first_closing) : 0;

		if (closing != 0 && closing < earliest)
		{
			earliest = closing;
			found = log;
		}
	}
	return found;
}

/* False if no page is closed. */
static bool
free_oldest_page(void)
{
	Log *log = log_with_oldest_page();
	dsa_pointer freed = InvalidDsaPointer;

	if (log == NULL)
		return false;

	/* Another backend may have taken the page meanwhile. */
	LWLockAcquire(&log->lock, LW_EXCLUSIVE);
	if (pg_atomic_read_u64(&log->first_closing) != 0)
	{
		LogPage *page = address(log->oldest);
		LogPage *next = address(page->newer);

		freed = log->oldest;
		log->oldest = page->newer;
		log->lost = page->closed_by;
		log->lost_up_to = next->start;
		next->older = InvalidDsaPointer;
		pg_atomic_write_u64(&log->first_closing, next->closing);
		pg_atomic_fetch_sub_u32(&ledger->closed_pages, 1);
	}
	LWLockRelease(&log->lock);

	if (DsaPointerIsValid(freed))
		dsa_free(area.dsa, freed);
	return true;
}

static void
keep_closed_pages(uint32 most)
{
	while (pg_atomic_read_u32(&ledger->closed_pages) > most)
		if (!free_oldest_page())
			break;
}

/* Call after an abort.  Draws matter more than old snapshots do. */
void
ledger_relieve_memory(void)
{
	static uint32 relieved;

	if (ledger != NULL && shared_area_ran_out(&relieved))
		keep_closed_pages(0);
}

/* Put a page after the last, which is NULL in a new log. */
static pg_noinline LogPage *
add_page(LogPage *last)
{
	dsa_pointer pointer;
	LogPage *page;

	keep_closed_pages((uint32) history_kb / PAGE_KB);
	pointer = allocate(PAGE_BYTES);
	page = memset(address(pointer), 0, offsetof(LogPage, entries));
	page->older = my_log->newest;

	LWLockAcquire(&my_log->lock, LW_EXCLUSIVE);
	if (last != NULL)
	{
		page->start = last->start + last->count;
		last->newer = pointer;
		pages_added++;
	}
	else
		my_log->oldest = pointer;
	my_log->newest = pointer;
	LWLockRelease(&my_log->lock);
	return page;
}

/* Clones of a database have the same keyspace ids. */
static inline uint64
make_tag(int64 keyspace_id, NoteKind kind)
{
	uint64 subject = kind == NOTE_ARRIVAL ? 0 : (uint64) keyspace_id;

	return (subject + ((uint64) MyDatabaseId << 29)) << KIND_BITS | kind;
}

static inline int
kind_of(Note entry)
{
	return (int) (entry.tag & ((1 << KIND_BITS) - 1));
}

/*
 * Lock this backend's log, and add a note for the caller to fill in.  One more
 * entry always stays free, since the end of a transaction must not fail.
 */
static inline Note *
begin_note(void)
{
	if (unlikely(my_log == NULL))
	{
		Log *log = open_my_log();

		my_page = address(log->newest);
		my_log = log;
	}
	if (unlikely(my_page == NULL || my_page->count + 2 > PAGE_ENTRIES))
		my_page = add_page(my_page);
	has_notes = true;

	LWLockAcquire(&my_log->lock, LW_EXCLUSIVE);
	return &my_page->entries[my_page->count++];
}

Note
ledger_note(int64 keyspace_id, NoteKind kind, int64 key)
{
	Note note = {make_tag(keyspace_id, kind), key};

	*begin_note() = note;
	LWLockRelease(&my_log->lock);
	return note;
}

/*
 * Call before first drawing from a loaded counter.
 *
 * The counter is read under the lock.  A reader that missed the note has thus
 * seen the counter no higher, and a later one does not answer below it.
 */
pg_attribute_hot Note
ledger_note_draw(const Keyspace *keyspace, Counter *counter, KeyRange range)
{
	Note *note = begin_note();
	int64 used = counter_used(counter);

	/* A full partition gives no key, unless the transaction raises key_bits. */
	used = Min(used, range.capacity);
	if (used < keyspace->layout.partition_size &&
		range.first_key - 1 + used < PG_INT64_MAX)
		*note = (Note){make_tag(keyspace->id, NOTE_DRAW), range.first_key + used};
	else
		*note = (Note){make_tag(keyspace->id, NOTE_MOVE), range.first_key};
	LWLockRelease(&my_log->lock);
	return *note;
}

pg_attribute_hot bool
ledger_has_own_notes(void)
{
	return has_notes;
}

/* The pages of an open transaction are not freed, so this needs no lock. */
void
ledger_visit_own(void (*visit)(Note note))
{
	const LogPage *page = my_page;

	for (uint32 pages_left = pages_added; page != NULL; pages_left--)
	{
		for (int i = (int) page->count - 1; i >= 0; i--)
		{
			if (kind_of(page->entries[i]) >= ENDED)
				return;
			visit(page->entries[i]);
		}
		page = pages_left > 0 ? address(page->older) : NULL;
	}
}

/* Close the pages that the transaction has filled.  The caller holds the lock. */
static pg_noinline void
close_pages(Ending ending)
{
	uint64 closing = pg_atomic_add_fetch_u64(&ledger->closings, 1);
	LogPage *page = my_page;

	pg_atomic_fetch_add_u32(&ledger->closed_pages, (int32) pages_added);
	for (; pages_added > 0; pages_added--)
	{
		page = address(page->older);
		page->closing = closing;
		page->closed_by = ending;
	}
	if (!DsaPointerIsValid(page->older))
		pg_atomic_write_u64(&my_log->first_closing, closing);
}

/*
 * Call once new snapshots see the transaction as ended, if it has notes.  With
 * no xid, they hold no one back from now on.
 */
pg_attribute_hot void
ledger_end_transaction(FullTransactionId xid)
{
	uint64 kind = FullTransactionIdIsValid(xid) ? ENDED : ENDED_WITHOUT_XID;
	Ending ending;

	LWLockAcquire(&my_log->lock, LW_EXCLUSIVE);
	if (kind == ENDED)
		my_log->last_xid = U64FromFullTransactionId(xid);
	ending = (Ending){my_log->last_xid, current_epoch()};
	my_page->entries[my_page->count++] =
		(Note){ending.epoch << KIND_BITS | kind, (int64) ending.xid};
	if (unlikely(pages_added > 0))
		close_pages(ending);
	LWLockRelease(&my_log->lock);

	has_notes = false;
}

/* Visit a note if it concerns the search, and tell whether it does. */
bool
ledger_visit_note(const LedgerSearch *search, Note note)
{
	if (note.tag != make_tag(search->keyspace_id, kind_of(note)))
		return false;
	search->visit(kind_of(note), note.key, search->arg);
	return true;
}

static bool
is_beyond(const Bound *bound, Ending ending)
{
	if (bound->snapshot != NULL)
		return snapshot_sees_end(bound->snapshot, bound->xmax, ending.xid);
	return ending.epoch < bound->epoch;
}

static bool
reaches_back_to(const Log *log, const Bound *bound)
{
	return log->lost_up_to <= bound->position || is_beyond(bound, log->lost);
}

/* Visit a locked log's notes from the newest back, and return its length. */
static uint64
search_log(const Log *log, LedgerSearch *search, const Bound *bound)
{
	const LogPage *page = address(log->newest);
	uint64 length = page != NULL ? page->start + page->count : 0;
	Ending ending = {.epoch = current_epoch()};
	bool matters = true;

	for (uint64 position = length; position > Max(bound->position, log->lost_up_to);)
	{
		Note entry;

		if (position == page->start)
			page = address(page->older);
		entry = page->entries[--position - page->start];
		search->entries_read++;

		if (kind_of(entry) >= ENDED)
		{
			ending = (Ending){(uint64) entry.key, entry.tag >> KIND_BITS};
			if (is_beyond(bound, ending))
				break;
			matters = kind_of(entry) == ENDED || bound->snapshot == NULL;
		}
		else if (matters && ledger_visit_note(search, entry) &&
				 (search->earliest_epoch == 0 || ending.epoch < search->earliest_epoch))
			search->earliest_epoch = ending.epoch;
	}
	return length;
}

static bool
search_logs(LedgerSearch *search, Bound bound)
{
	bool complete = true;

	attach();
	if (search->read_up_to == NULL)
		search->read_up_to = palloc0(MaxBackends * sizeof(uint64));

	/* Whoever raised a counter that the caller has read, wrote a note before. */
	pg_memory_barrier();

	for (int slot = 0; slot < MaxBackends; slot++)
	{
		Log *log = log_in_slot(slot);

		if (log == NULL)
			continue;

		bound.position = search->read_up_to[slot];
		LWLockAcquire(&log->lock, LW_SHARED);
		complete &= reaches_back_to(log, &bound);
		search->read_up_to[slot] = search_log(log, search, &bound);
		LWLockRelease(&log->lock);
	}
	return complete;
}

/*
 * Visit the notes of open transactions, and of those that a snapshot sees as
 * running.  Leaves out any that ended with no xid, or were prepared.
 */
bool
ledger_visit_unseen(LedgerSearch *search, Snapshot snapshot)
{
	return search_logs(
		search, (Bound){.snapshot = snapshot, .xmax = snapshot_full_xmax(snapshot)});
}

/* Visit all the notes that have been written since the search last ran. */
bool
ledger_visit_new(LedgerSearch *search)
{
	return search_logs(search, (Bound){0});
}

/* Visit the notes of all transactions that had not ended when an epoch began. */
bool
ledger_visit_since(LedgerSearch *search, uint64 epoch)
{
	return search_logs(search, (Bound){.epoch = epoch});
}

/* Begin an epoch, and return its number. */
uint64
ledger_next_epoch(void)
{
	attach();
	return pg_atomic_add_fetch_u64(&ledger->epochs_ended, 1) + 1;
}

/* This differs after a restart and in a copy, where epochs mean nothing. */
int64
ledger_identity(void)
{
	uint64 none = 0;

	attach();
	if (pg_atomic_read_u64(&ledger->identity) == none)
		pg_atomic_compare_exchange_u64(&ledger->identity, &none,
									   (uint64) catalog_random_id());
	return (int64) (pg_atomic_read_u64(&ledger->identity) ^ MyDatabaseId);
}

/* A partition has got further by this WAL, which a crash could still take back. */
void
ledger_rest_on(XLogRecPtr end)
{
	attach();
	mark_raise(&ledger->rests_on, end);
}

/* Usually some commit has done it already. */
void
ledger_flush(void)
{
	attach();
	XLogFlush(pg_atomic_read_u64(&ledger->rests_on));
}
