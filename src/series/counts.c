/*
 * counts.c
 *		The scopes that this transaction holds, and how far it has counted in each.
 *
 * A transaction takes a scope by replacing its row.  Others find the new row and
 * wait for its writer, so the scope is held until the (sub)transaction ends, through
 * PREPARE and a crash too, and the deadlock detector sees the wait.
 *
 * The row has the first number that we take.  Later ones are counted in memory, and
 * if there were any, the row is replaced once more before the commit.  A savepoint's
 * first change to a count logs what it was, for a rollback to restore.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/pquery.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "hashing.h"
#include "series/counts.h"
#include "series/number_rows.h"
#include "series/scope_lock.h"
#include "series/trust.h"

typedef struct CountKey
{
	int64 run_id;
	Scope scope;
} CountKey;

/* The key points into the count. */
typedef struct CountEntry
{
	CountKey key;
	Count *count;
	uint32 hash;
	char status;
} CountEntry;

#define SH_PREFIX entries
#define SH_ELEMENT_TYPE CountEntry
#define SH_KEY_TYPE CountKey
#define SH_KEY key
#define SH_HASH_KEY(table, key)                                                        \
	(hash_bytes((const unsigned char *) (key).scope.parts, (key).scope.length) ^       \
	 (uint32) (key).run_id)
#define SH_EQUAL(table, a, b)                                                          \
	((a).run_id == (b).run_id && scope_equals((a).scope, (b).scope))
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct Undo
{
	Count *count;
	CountState before;
	SubTransactionId subtransaction;
	struct Undo *older;
} Undo;

/* Emptied when the transaction ends. */
static MemoryContext counts_context;
static entries_hash *entries;
static Count *first_count;
static Count **last_link = &first_count;
static Undo *newest_undo;
static Oid written_table;

/* For the reading or writing of one row. */
static MemoryContext row_context;

/* The counts have been stored, yet another extension's callback may still number. */
static bool committing;
static bool callback_has_run;

/*
 * Will our callback not come again before the commit?  Nor does it come if such a
 * callback loaded the library, which shows in that no statement is running.
 */
static bool
must_store_at_once(void)
{
	return committing || (!callback_has_run && ActivePortal == NULL);
}

/* The caller holds DrawLock on the series.  The scope is not taken yet. */
Count *
count_for(const Keyspace *series, Scope scope)
{
	CountKey key = {series->run_id, scope};
	CountEntry *entry;
	Count *count;
	bool found;

	if (entries == NULL)
		entries = entries_create(counts_context, 2, NULL);
	entry = entries_lookup(entries, key);
	if (entry != NULL)
		return entry->count;

	count = MemoryContextAllocZero(counts_context,
								   offsetof(Count, scope_parts) + scope.length);
	count->series = series;
	count->scope_length = scope.length;
	memcpy(count->scope_parts, scope.parts, scope.length);

	key.scope = count_scope(count);
	entry = entries_insert(entries, key, &found);
	entry->count = count;
	count->hash = entry->hash;
	*last_link = count;
	last_link = &count->next;
	return count;
}

/* Call before each change to a count's state. */
static void
log_change(Count *count)
{
	SubTransactionId current = GetCurrentSubTransactionId();

	if (count->state.changed_in != current && current != TopSubTransactionId)
	{
		Undo *undo = MemoryContextAlloc(counts_context, sizeof(Undo));

		*undo = (Undo){count, count->state, current, newest_undo};
		newest_undo = undo;
	}
	count->state.changed_in = current;
}

/* Returns with the scope's row deleted, and holding the lock if one is given. */
static NumberRow
take_row(const Count *count, ScopeLock *lock)
{
	NumberRow row = number_row_for(count->series, count_scope(count));

	for (;;)
	{
		TransactionId rival;

		if (lock != NULL)
			scope_lock_acquire(lock, hash_add(row.run_id, row.scope_hash));
		if (number_row_take(&row, &rival))
			return row;

		/* After a rollback to a savepoint, the rival may want the lock again. */
		if (lock != NULL)
			scope_lock_release(lock);
		if (TransactionIdIsValid(rival))
			XactLockTableWait(rival, NULL, NULL, XLTW_None);
		CHECK_FOR_INTERRUPTS();
	}
}

static MemoryContext
enter_row_context(void)
{
	MemoryContextReset(row_context);
	return MemoryContextSwitchTo(row_context);
}

/* Our row has the number that the scope is likely to end with. */
static void
take_scope(Count *count, int64 at_least, bool for_next)
{
	MemoryContext caller = enter_row_context();
	ScopeLock lock;
	NumberRow row;

	/* Whatever can be done before our turn makes it shorter. */
	written_table = catalog_relid(&numbers_table);
	LockRelationOid(written_table, RowExclusiveLock);
	GetCurrentTransactionId();

	row = take_row(count, &lock);
	count->state.last = row.last_number;
	row.last_number = Max(row.last_number, at_least);
	if (for_next && row.last_number < PG_INT64_MAX)
		row.last_number++;
	number_row_insert(&row);
	count->state.stored = row.last_number;
	count->state.held = true;

	scope_lock_keep(&lock);
	scope_lock_release(&lock);
	MemoryContextSwitchTo(caller);
}

/* A scope that has given no number is left with no row. */
static bool
is_stored(const Count *count)
{
	return count->state.last == count->state.stored &&
		   count->state.last >= count->series->minimum_value;
}

static void
store(Count *count)
{
	int64 first_number = count->series->minimum_value;
	CountState *state = &count->state;
	MemoryContext caller;
	NumberRow row;

	if (is_stored(count))
		return;

	caller = enter_row_context();
	CommandCounterIncrement();
	row = take_row(count, NULL);

	/* A larger row than ours has come from another server. */
	if (row.last_number == state->stored || row.last_number < state->last)
		row.last_number = state->last;
	if (row.last_number >= first_number)
		number_row_insert(&row);
	state->stored = row.last_number;
	MemoryContextSwitchTo(caller);
}

/* The last number is handed back unless the witness sees it in a row. */
void
count_await_row(Count *count, const Witness *witness, int64 last_if_unused)
{
	if (committing)
		return;
	log_change(count);
	count->state.witness = witness;
	count->state.last_if_unused = last_if_unused;
	count->state.may_count = false;
}

/* For a caller that knows the answer without the witness. */
void
count_settle(Count *count, bool was_used)
{
	log_change(count);
	if (!was_used)
		count->state.last = count->state.last_if_unused;
	count->state.witness = NULL;
}

static void
ask_witness(Count *count)
{
	const Witness *witness = count->state.witness;
	MemoryContext caller;

	if (witness == NULL)
		return;
	caller = enter_row_context();
	count_settle(count, witness->saw_stored(witness, count));
	MemoryContextSwitchTo(caller);
}

/*
 * Takes the scope, and moves its last number up to at_least.  for_next only saves
 * a write, if the next number is about to be taken.
 */
void
count_hold(Count *count, int64 at_least, bool for_next)
{
	log_change(count);
	ask_witness(count);
	if (!count->state.held)
		take_scope(count, at_least, for_next);
	count->state.last = Max(count->state.last, at_least);
	if (!for_next && must_store_at_once())
		store(count);
}

int64
count_next_slowly(Count *count)
{
	count_hold(count, PG_INT64_MIN, true);
	trust_require(count->series);
	if (count->state.last == PG_INT64_MAX)
		ereport(ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
				errmsg("series \"%s\" has no number left in this scope",
					   count->series->name),
				errdetail("Its last number is the largest bigint."),
				errhint("Number in another scope."));

	count->state.last++;
	count->state.has_given = true;
	count->state.may_count = !must_store_at_once();
	if (!count->state.may_count)
		store(count);
	return count->state.last;
}

/* The scope's last number, if this transaction holds the scope. */
bool
count_peek(const Keyspace *series, Scope scope, int64 *last)
{
	CountEntry *entry =
		entries ? entries_lookup(entries, (CountKey){series->run_id, scope}) : NULL;

	if (entry == NULL || !entry->count->state.held)
		return false;
	ask_witness(entry->count);
	*last = entry->count->state.last;
	return true;
}

static bool
has_own_row(const Count *count)
{
	MemoryContext caller = enter_row_context();
	NumberRow row = number_row_for(count->series, count_scope(count));
	bool exists;

	row.last_number = count->state.stored;
	exists = number_row_exists(&row);
	MemoryContextSwitchTo(caller);
	return exists;
}

/* A statement has changed the table.  Forgets the scopes whose rows it took away. */
void
counts_let_go(void)
{
	for (Count *count = first_count; count != NULL; count = count->next)
	{
		CHECK_FOR_INTERRUPTS();
		if (!count->state.held || has_own_row(count))
			continue;
		log_change(count);
		count->state = (CountState){.changed_in = count->state.changed_in};
	}
}

/* Did this transaction reset or drop the series?  No other can have. */
static bool
has_ended(const Keyspace *series)
{
	const Keyspace *current = keyspace_find(series->name);

	return current == NULL || current->run_id != series->run_id;
}

static void
store_all(void)
{
	const Keyspace *series = NULL;
	bool ended = false, trusted = false;

	/* The extension may have been dropped. */
	if (!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(written_table)))
		return;

	for (Count *count = first_count; count != NULL; count = count->next)
	{
		if (series == NULL || count->series != series)
		{
			series = count->series;
			ended = has_ended(series);
			trusted = false;
		}
		if (!ended && !trusted && count->state.has_given)
		{
			trust_require_at_commit(series);
			trusted = true;
		}
		count->state.may_count = false;
		if (!ended && count->state.held &&
			(count->state.witness != NULL || !is_stored(count)))
		{
			/* No statement is running, and a long scope needs one for its TOAST. */
			PushActiveSnapshot(GetTransactionSnapshot());
			ask_witness(count);
			store(count);
			PopActiveSnapshot();
		}
		CHECK_FOR_INTERRUPTS();
	}
}

static pg_attribute_hot void
on_transaction_event(XactEvent event, void *arg)
{
	committing = event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE;
	callback_has_run = true;
	if (entries == NULL)
		return;

	if (committing)
	{
		store_all();
		return;
	}
	entries = NULL;
	first_count = NULL;
	last_link = &first_count;
	newest_undo = NULL;
	written_table = InvalidOid;
	MemoryContextReset(counts_context);
}

/*
 * On a release, the parent inherits the log, but for counts that it has logged
 * itself.  So a loop of savepoints does not make the log grow.
 */
static void
on_subtransaction_event(SubXactEvent event, SubTransactionId ending,
						SubTransactionId parent, void *arg)
{
	Undo **link = &newest_undo;

	if (event != SUBXACT_EVENT_ABORT_SUB && event != SUBXACT_EVENT_COMMIT_SUB)
		return;

	while (*link != NULL && (*link)->subtransaction == ending)
	{
		Undo *undo = *link;

		if (event == SUBXACT_EVENT_ABORT_SUB)
			undo->count->state = undo->before;
		else
		{
			undo->count->state.changed_in = undo->subtransaction = parent;
			if (undo->before.changed_in != parent && parent != TopSubTransactionId)
			{
				link = &undo->older;
				continue;
			}
		}
		*link = undo->older;
		pfree(undo);
	}
}

void
counts_init(void)
{
	counts_context =
		AllocSetContextCreate(TopMemoryContext, "skgen counts", ALLOCSET_DEFAULT_SIZES);
	row_context = AllocSetContextCreate(TopMemoryContext, "skgen number row",
										ALLOCSET_DEFAULT_SIZES);
	RegisterXactCallback(on_transaction_event, NULL);
	RegisterSubXactCallback(on_subtransaction_event, NULL);
}
