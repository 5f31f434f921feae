/*
 * deleted_lines.c
 *		Searching past deleted lines.
 *
 * A deleted line stays in the index until it is vacuumed.  To replace a
 * parent's n lines one by one, each insert would pass them all on its way down to
 * the highest.  So a search that passes many leaves a ceiling, a number that none
 * of the parent's lines is above, and the transaction's next search starts there.
 *
 * A ceiling holds while no line appears above it unnoticed:
 *
 * - Our own inserts raise it.  Other transactions' wait for us, since to them the
 *   highest line is one that we inserted or deleted.
 * - An update of ours that makes index entries, or an insert that passes the trigger
 *   by, shows in the transaction's counts for the table.
 * - A rollback to a savepoint, which may bring lines back, and DDL have callbacks.
 * - Another transaction's update can move a line there, and so can its insert if
 *   ON CONFLICT dropped ours.  A search starts one above the ceiling, so it meets
 *   such a line before that number is given again.
 *
 * In doubt we forget the ceilings, which costs one full search for each parent.
 */
#include "postgres.h"

#include "access/xact.h"
#include "executor/instrument.h"
#include "pgstat.h"
#include "utils/fmgrprotos.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "columns/parent_memo.h"
#include "lines/deleted_lines.h"
#include "relation_watch.h"

/* Passing fewer lines than this is cheaper than keeping a ceiling. */
#define MANY_DELETIONS 32

/* Lines that no snapshot sees are passed inside the index, and show only as pages. */
#define MANY_PAGES 10

/* Those of one table's line numbers. */
typedef struct Ceilings
{
	Oid table;
	AttrNumber number_column;
	ColumnValues parent; /* pointed at each row's values in turn */
	ParentMemo *memo;

	bool outdated;
	SubTransactionId newest_subtransaction; /* to have made one */
	int64 inserts_expected;
	int64 indexed_updates;
} Ceilings;

/* In the transaction's memory. */
static List *all_ceilings;

static int64
transaction_count(PGFunction counter, Oid table)
{
	return DatumGetInt64(DirectFunctionCall1(counter, ObjectIdGetDatum(table)));
}

static void
on_transaction_event(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT ||
		event == XACT_EVENT_PREPARE)
		all_ceilings = NIL;
}

static void
on_subtransaction_event(SubXactEvent event, SubTransactionId ending,
						SubTransactionId parent, void *arg)
{
	ListCell *cell;

	foreach (cell, all_ceilings)
	{
		Ceilings *ceilings = lfirst(cell);

		if (event == SUBXACT_EVENT_ABORT_SUB &&
			ceilings->newest_subtransaction >= ending)
			ceilings->outdated = true;
	}
}

static void
on_relcache_invalidation(Datum arg, Oid table)
{
	ListCell *cell;

	foreach (cell, all_ceilings)
	{
		Ceilings *ceilings = lfirst(cell);

		if (!OidIsValid(table) || table == ceilings->table)
			ceilings->outdated = true;
	}
}

static void
register_callbacks(void)
{
	static bool registered;

	if (registered)
		return;
	RegisterXactCallback(on_transaction_event, NULL);
	RegisterSubXactCallback(on_subtransaction_event, NULL);
	watch_relations(on_relcache_invalidation);
	registered = true;
}

/* Forgets what may be out of date, and counts on no further insert. */
static void
bring_up_to_date(Ceilings *ceilings, const LineParent *parent)
{
	Oid table = ceilings->table;
	int64 inserts = transaction_count(pg_stat_get_xact_tuples_inserted, table);
	int64 indexed_updates =
		transaction_count(pg_stat_get_xact_tuples_updated, table) -
		transaction_count(pg_stat_get_xact_tuples_hot_updated, table);

	/* DDL may have changed the parent's columns too. */
	if (ceilings->outdated)
	{
		MemoryContext caller = MemoryContextSwitchTo(ceilings->parent.context);

		MemoryContextReset(CurrentMemoryContext);
		ceilings->parent.columns = list_copy(parent->columns.columns);
		ceilings->memo =
			parent_memo_create(&ceilings->parent, CreateTupleDescCopy(parent->table));
		ceilings->newest_subtransaction = InvalidSubTransactionId;
		ceilings->outdated = false;
		MemoryContextSwitchTo(caller);
	}
	else if (!pgstat_track_counts || inserts > ceilings->inserts_expected ||
			 indexed_updates != ceilings->indexed_updates)
		parent_memo_clear(ceilings->memo);

	ceilings->parent.values = parent->columns.values;
	ceilings->inserts_expected = inserts;
	ceilings->indexed_updates = indexed_updates;
}

/* NULL if no ceiling was ever made. */
static Ceilings *
find_ceilings(const LineIndex *index, const LineParent *parent)
{
	ListCell *cell;

	foreach (cell, all_ceilings)
	{
		Ceilings *ceilings = lfirst(cell);

		if (ceilings->table == index->table &&
			ceilings->number_column == index->number.number)
		{
			bring_up_to_date(ceilings, parent);
			return ceilings;
		}
	}
	return NULL;
}

static Ceilings *
make_ceilings(const LineIndex *index, const LineParent *parent)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	Ceilings *ceilings = palloc0(sizeof(Ceilings));

	register_callbacks();
	ceilings->table = index->table;
	ceilings->number_column = index->number.number;
	ceilings->parent.context = AllocSetContextCreate(
		TopTransactionContext, "skgen deleted lines", ALLOCSET_SMALL_SIZES);
	ceilings->outdated = true;
	all_ceilings = lappend(all_ceilings, ceilings);
	MemoryContextSwitchTo(caller);

	bring_up_to_date(ceilings, parent);
	return ceilings;
}

static int64
pages_visited(void)
{
	return pgBufferUsage.shared_blks_hit + pgBufferUsage.shared_blks_read +
		   pgBufferUsage.local_blks_hit + pgBufferUsage.local_blks_read;
}

/* Searches for the parent's highest line, from its ceiling if it has one. */
LineSearch
deleted_lines_search(LineIndex *index, const LineParent *parent)
{
	Ceilings *ceilings = find_ceilings(index, parent);
	const int64 *ceiling =
		ceilings ? parent_memo_find(ceilings->memo, (uint32) parent->hash) : NULL;
	int64 start = ceiling && *ceiling < PG_INT64_MAX ? *ceiling + 1 : PG_INT64_MAX;
	int64 pages = pages_visited();
	LineSearch search = line_index_search(index, parent->columns.values, 0, start);

	if (search.highest == start && start < PG_INT64_MAX)
	{
		parent_memo_forget(ceilings->memo, (uint32) parent->hash);
		search = line_index_search(index, parent->columns.values, 0, PG_INT64_MAX);
	}

	if ((search.deletions >= MANY_DELETIONS || pages_visited() - pages >= MANY_PAGES) &&
		!TransactionIdIsValid(search.rival))
	{
		if (ceilings == NULL)
			ceilings = make_ceilings(index, parent);
		parent_memo_add(ceilings->memo, (uint32) parent->hash, search.highest);
		ceilings->newest_subtransaction =
			Max(ceilings->newest_subtransaction, GetCurrentSubTransactionId());
	}
	return search;
}

/*
 * Call for each row that is about to go into the index's table.  It is final
 * unless a later trigger can give it another parent or number.
 */
void
deleted_lines_note_row(const LineIndex *index, const LineParent *parent, int64 number,
					   bool is_final)
{
	Ceilings *ceilings = find_ceilings(index, parent);
	int64 *ceiling;

	if (ceilings == NULL)
		return;

	/* A miss may be the same parent in another spelling, such as 1.0 for 1. */
	ceiling = parent_memo_find(ceilings->memo, (uint32) parent->hash);
	if (ceiling == NULL)
		parent_memo_forget(ceilings->memo, (uint32) parent->hash);
	else
		*ceiling = Max(*ceiling, number);
	if (is_final)
		ceilings->inserts_expected++;
}
