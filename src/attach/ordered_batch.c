/*
 * ordered_batch.c
 *		Batched inserts whose client counts on rising keys.
 *
 * SQLAlchemy 2 inserts several objects with
 *
 *		INSERT INTO t (a) SELECT p0 FROM (VALUES (..., 0), (..., 1))
 *		AS imp_sen(p0, sen_counter) ORDER BY sen_counter RETURNING id
 *
 * and pairs them with the returned rows by sorting those on the key.  If the
 * keys come from several partitions they need not rise, and objects silently get
 * each other's.  So round-robin takes one turn for such a statement, not one for
 * each row; and where the rows decide their partitions, a key that falls is an
 * error.
 *
 * The check looks at the rows that the portal holds for the client, once the
 * statement has run.  So it does not matter how the keys got there (a trigger,
 * a default, a user's function, a view), and it works when the statement's own
 * first row loaded this library, by which time the earlier hooks have passed.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "tcop/pquery.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "attach/ordered_batch.h"
#include "integers.h"

#define COUNTER_COLUMN "sen_counter"

/* The turns that the running batch has taken, one for each keyspace. */
typedef struct HeldTurn
{
	const RunClaims *run;
	int64 partition;
} HeldTurn;

static List *held_turns;
static uint64 held_generation; /* the list ends with its transaction */

static bool
is_ordered_batch(const PlannedStmt *statement)
{
	ListCell *cell;

	if (statement->commandType != CMD_INSERT || !statement->hasReturning)
		return false;
	foreach (cell, statement->rtable)
	{
		const RangeTblEntry *entry = lfirst(cell);

		if (entry->rtekind != RTE_RELATION && entry->eref->colnames != NIL &&
			strcmp(strVal(llast(entry->eref->colnames)), COUNTER_COLUMN) == 0)
			return true;
	}
	return false;
}

/* Is the active portal collecting the RETURNING rows of such a statement? */
pg_attribute_hot bool
ordered_batch_is_running(void)
{
	const PlannedStmt *statement;

	if (ActivePortal == NULL || ActivePortal->strategy != PORTAL_ONE_RETURNING)
		return false;
	statement = PortalGetPrimaryStmt(ActivePortal);
	return statement != NULL && is_ordered_batch(statement);
}

static bool
is_full(const Claim *claim)
{
	return claim->needed >= claim->range.capacity;
}

/*
 * The partition for a row of the running batch.  A call site cannot remember it,
 * because each partition of a table has its own.
 */
int64
ordered_batch_turn(DrawState *draw)
{
	MemoryContext caller;
	HeldTurn *held;
	int64 partition;
	ListCell *cell;

	if (held_generation != keyspace_generation)
		held_turns = NIL;
	foreach (cell, held_turns)
	{
		held = lfirst(cell);
		if (held->run != draw->run)
			continue;
		if (is_full(draw_claim(draw, held->partition)))
			held->partition = draw_turn(draw);
		return held->partition;
	}

	partition = draw_turn(draw);
	caller = MemoryContextSwitchTo(TopTransactionContext);
	held = palloc(sizeof(HeldTurn));
	*held = (HeldTurn){draw->run, partition};
	held_turns = lappend(held_turns, held);
	held_generation = draw->handle.generation;
	MemoryContextSwitchTo(caller);
	return partition;
}

int64
ordered_batch_key(DrawState *draw)
{
	return draw_keys(draw, ordered_batch_turn(draw), 1);
}

static bool
is_primary_key(Oid table, AttrNumber column)
{
	Relation relation = relation_open(table, AccessShareLock);
	Bitmapset *key =
		RelationGetIndexAttrBitmap(relation, INDEX_ATTR_BITMAP_PRIMARY_KEY);

	relation_close(relation, AccessShareLock);
	return bms_equal(key,
					 bms_make_singleton(column - FirstLowInvalidHeapAttributeNumber));
}

/* The column that is sorted on: the table's key, which SQLAlchemy returns last. */
static const TargetEntry *
sorted_column(const PlannedStmt *statement)
{
	List *returned = statement->planTree->targetlist;

	for (int i = list_length(returned) - 1; i >= 0; i--)
	{
		const TargetEntry *column = list_nth(returned, i);

		if (OidIsValid(column->resorigtbl) && column->resorigcol > 0 &&
			is_primary_key(column->resorigtbl, column->resorigcol))
			return column;
	}
	return llast(returned);
}

static List *
keyspaces_drawn_from(void)
{
	List *keyspaces = keyspace_list();
	ListCell *cell;

	foreach (cell, keyspaces)
		if (claims_list(((const Keyspace *) lfirst(cell))->run_id) == NULL)
			keyspaces = foreach_delete_current(keyspaces, cell);
	return keyspaces;
}

/* This transaction's claim on the partition that may have given a key, or NULL. */
static const Claim *
claim_that_drew(List *keyspaces, int64 key)
{
	ListCell *cell;

	foreach (cell, keyspaces)
	{
		const Keyspace *keyspace = lfirst(cell);
		const Claim *claim;
		int64 partition;

		if (!layout_locate(&keyspace->layout, key, &partition))
			continue;
		claim = claims_find(keyspace->run_id, partition);
		if (claim != NULL && key - claim->range.first_key < claim->needed)
			return claim;
	}
	return NULL;
}

/*
 * Keys can fall for reasons that are not ours, as when an upsert returns an old
 * row of any table.  It is ours if we drew the two from different partitions.
 */
static void
check_falling_keys(List *keyspaces, const char *column, int64 earlier, int64 later)
{
	const Claim *of_earlier = claim_that_drew(keyspaces, earlier);
	const Claim *of_later = claim_that_drew(keyspaces, later);

	if (of_earlier != NULL && of_later != NULL && of_earlier != of_later)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("keys of a batched insert do not rise in column \"%s\"", column),
			errdetail(
				"Key %lld of partition %lld follows key %lld of partition %lld. SQLAlchemy sorts the keys to pair them with its objects, so objects would get each other's.",
				(long long) later, (long long) of_later->partition, (long long) earlier,
				(long long) of_earlier->partition),
			errhint(
				"Add an insert_sentinel() column to the model and the table, which keeps batching. Or declare the key with server_default=FetchedValue(), which inserts row by row."));
}

static void
check_returned_keys(const PlannedStmt *statement, Portal portal)
{
	const TargetEntry *column = sorted_column(statement);
	Oid type = getBaseType(exprType((Node *) column->expr));
	Tuplestorestate *rows = portal->holdStore;
	int64 previous = PG_INT64_MIN;
	List *keyspaces = NIL;
	TupleTableSlot *row;

	if (!is_integer_type(type))
		return;

	row = MakeSingleTupleTableSlot(portal->tupDesc, &TTSOpsMinimalTuple);
	while (tuplestore_gettupleslot(rows, true, false, row))
	{
		bool isnull;
		Datum value = slot_getattr(row, column->resno, &isnull);
		int64 key;

		if (isnull)
			continue;
		key = integer_from_datum(value, type);
		if (key < previous)
		{
			if (keyspaces == NIL)
				keyspaces = keyspaces_drawn_from();
			if (keyspaces == NIL)
				break;
			check_falling_keys(keyspaces, column->resname, previous, key);
		}
		previous = key;
	}
	ExecDropSingleTupleTableSlot(row);

	/* The client has yet to read them. */
	tuplestore_rescan(rows);
}

/* Call once a statement has returned its rows. */
void
ordered_batch_finish(const QueryDesc *query)
{
	/* The destination is tested last, because a held cursor has none by now. */
	if (ordered_batch_is_running() &&
		query->plannedstmt == PortalGetPrimaryStmt(ActivePortal) &&
		query->dest->mydest == DestTuplestore)
	{
		held_turns = NIL;
		check_returned_keys(query->plannedstmt, ActivePortal);
	}
}
