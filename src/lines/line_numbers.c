/*
 * line_numbers.c
 *		The trigger that numbers each parent's children 1, 2, 3.
 *
 * The only record of a parent's last number is its highest row.  Under the
 * parent's line lock, we find that row with a dirty snapshot.  If another open
 * transaction has inserted, changed or deleted it, we wait for the outcome and
 * look again.  So a number follows only a committed one or our own, at any
 * isolation level, and a rollback leaves no gap.  No parent table is involved.
 *
 * Once our row is the highest, everyone else waits for it.  So for as long as each
 * row is known to have been stored, and nothing else has changed the table, a
 * statement goes on from its memo, with no lock and no search.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "columns/column_values.h"
#include "columns/integer_column.h"
#include "columns/lookup.h"
#include "columns/parent_memo.h"
#include "columns/rows.h"
#include "lines/line_index.h"
#include "lines/line_lock.h"
#include "lines/stored_rows.h"

/* What one statement keeps for one attachment of one table or partition. */
typedef struct Numberer
{
	const Attachment *attachment;
	Relation table;
	MemoryContext context;
	IntegerColumn number;
	ColumnValues parent;
	LineLock *lock;

	Oid scope;	   /* the table or partition that holds all of a row's siblings */
	List *members; /* of the scope, when "indexes" was made */
	List *indexes;

	uint64 last_row; /* rows_seen, as of this statement's previous row */
	StoredRows stored;
	ParentMemo *memo;

	/*
	 * While the lock stays on one parent, no sibling is above the previous row.
	 * A search from there skips the lines that the transaction has deleted.
	 */
	int64 ceiling;
} Numberer;

/* Rows that have come to this trigger, in any of the backend's statements. */
static uint64 rows_seen;

/* Are the table's rows routed by parent columns alone? */
static bool
keeps_siblings_together(Oid partitioned, Relation table, List *parent_columns)
{
	Relation above = table_open(partitioned, AccessShareLock);
	PartitionKey key = RelationGetPartitionKey(above);
	bool together = true;

	for (int i = 0; i < key->partnatts && together; i++)
		together = key->partattrs[i] != InvalidAttrNumber &&
				   list_member_int(parent_columns, column_in(RelationGetRelid(table),
															 above, key->partattrs[i]));
	table_close(above, NoLock);
	return together;
}

static Oid
find_scope(Relation table, Oid root, List *parent_columns)
{
	Oid scope = RelationGetRelid(table);

	for (Oid level = scope; level != root;)
	{
		level = get_partition_parent(level, true);
		if (!keeps_siblings_together(level, table, parent_columns))
			scope = level;
	}
	return scope;
}

static Numberer *
make_numberer(const TriggerData *data)
{
	const Attachment *attachment = attachment_being_fired(data, true);
	Relation table = data->tg_relation;
	Numberer *numberer = palloc0(sizeof(Numberer));
	Oid root = attachment_root(attachment);

	numberer->attachment = attachment;
	numberer->table = table;
	numberer->context = CurrentMemoryContext;
	integer_column_init(&numberer->number, attachment->table, attachment->key_column);
	column_values_init(&numberer->parent, attachment->sources);
	numberer->scope = find_scope(table, root, attachment->sources);
	numberer->lock = line_lock_create(root);
	numberer->memo = parent_memo_create(&numberer->parent, RelationGetDescr(table));
	stored_rows_init(&numberer->stored, data);
	return numberer;
}

static LineIndex *
require_index(const Numberer *numberer, Oid table)
{
	LineIndex *index = line_index_find(table, numberer->table, numberer->attachment);

	if (index == NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("table \"%s\" has no index for its line numbers",
				   get_rel_name(table)),
			errdetail(
				"Numbering needs a B-tree index that starts with the parent columns and goes on with column \"%s\".",
				column_name_of(numberer->table, numberer->number.number)),
			errhint("Create the index, or call skgen_detach."));
	return index;
}

/* Partitions are listed for each row, as one can be attached at any moment. */
static List *
sibling_indexes(Numberer *numberer)
{
	bool is_own = numberer->scope == RelationGetRelid(numberer->table);
	List *members;

	if (is_own && numberer->indexes != NIL)
		return numberer->indexes;

	members = is_own ? list_make1_oid(numberer->scope)
					 : find_all_inheritors(numberer->scope, AccessShareLock, NULL);
	if (!equal(members, numberer->members))
	{
		MemoryContext caller = MemoryContextSwitchTo(numberer->context);
		ListCell *cell;

		numberer->members = list_copy(members);
		numberer->indexes = NIL;
		foreach (cell, members)
			if (get_rel_relkind(lfirst_oid(cell)) != RELKIND_PARTITIONED_TABLE)
				numberer->indexes = lappend(numberer->indexes,
											require_index(numberer, lfirst_oid(cell)));
		MemoryContextSwitchTo(caller);
	}
	return numberer->indexes;
}

static uint64
transactions_ended(void)
{
	return GetLatestSnapshot()->snapXactCompletionCount;
}

/* Returns the transaction to wait for, if the answer hangs on one. */
static TransactionId
find_highest(Numberer *numberer, int64 *highest)
{
	List *indexes = sibling_indexes(numberer);
	const Datum *parent = numberer->parent.values;
	uint64 ended = transactions_ended();
	Snapshot latest;
	ListCell *cell;

	*highest = 0;
	foreach (cell, indexes)
	{
		SnapshotData dirty;
		int64 number;

		InitDirtySnapshot(dirty);
		number = line_index_highest(lfirst(cell), parent, numberer->ceiling, &dirty);
		if (TransactionIdIsValid(dirty.xmin))
			return dirty.xmin;
		if (TransactionIdIsValid(dirty.xmax))
			return dirty.xmax;
		*highest = Max(*highest, number);
	}
	if (transactions_ended() == ended)
		return InvalidTransactionId;

	/*
	 * A dirty scan misses a row altogether if an update of it commits between
	 * the reading of the index page and of the heap.  An MVCC scan cannot.
	 */
	latest = RegisterSnapshot(GetLatestSnapshot());
	foreach (cell, indexes)
	{
		int64 number =
			line_index_highest(lfirst(cell), parent, numberer->ceiling, latest);

		*highest = Max(*highest, number);
	}
	UnregisterSnapshot(latest);
	return InvalidTransactionId;
}

/* Returns holding the parent's lock, with no other transaction in the way. */
static int64
lock_highest(Numberer *numberer, uint32 parent_hash, bool parent_changed)
{
	bool has_lock = !parent_changed && line_lock_is_held(numberer->lock);

	for (;;)
	{
		TransactionId rival;
		int64 highest;

		if (!has_lock)
		{
			line_lock_acquire(numberer->lock, parent_hash);
			numberer->ceiling = PG_INT64_MAX;
		}
		rival = find_highest(numberer, &highest);
		if (!TransactionIdIsValid(rival))
		{
			line_lock_keep(numberer->lock);
			return highest;
		}

		/* The rival may have more lines to add before it can end. */
		line_lock_release(numberer->lock);
		has_lock = false;
		XactLockTableWait(rival, NULL, NULL, XLTW_None);
	}
}

static AttrNumber
null_parent_column(const Numberer *numberer)
{
	for (int i = 0; i < list_length(numberer->parent.columns); i++)
		if (numberer->parent.nulls[i])
			return list_nth_int(numberer->parent.columns, i);
	return InvalidAttrNumber;
}

/* Forgets what may be out of date.  True if nothing has to be forgotten. */
static bool
follows_last_row(Numberer *numberer)
{
	bool was_stored = stored_rows_grew_by_one(&numberer->stored);
	bool interrupted = numberer->last_row != rows_seen;

	numberer->last_row = ++rows_seen;
	if (interrupted)
		numberer->ceiling = PG_INT64_MAX;
	if (interrupted || !was_stored)
		parent_memo_clear(numberer->memo);
	return was_stored && !interrupted;
}

static int64
number_after(const Numberer *numberer, int64 highest)
{
	if (highest == PG_INT64_MAX)
		ereport(
			ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg(
				"column \"%s\" of table \"%s\" has no line number left for this parent",
				column_name_of(numberer->table, numberer->number.number),
				RelationGetRelationName(numberer->table)),
			errhint("Give the parent's last line a lower number."),
			errtablecol(numberer->table, numberer->number.number));
	return highest + 1;
}

/* The row's number, safe from other transactions until it is stored. */
static int64
claim_number(Numberer *numberer, int64 supplied, bool parent_changed, bool in_sequence)
{
	uint32 parent_hash = parent_memo_hash(numberer->memo);
	int64 *remembered = parent_memo_find(numberer->memo, parent_hash);
	int64 highest =
		remembered ? *remembered : lock_highest(numberer, parent_hash, parent_changed);
	int64 number = supplied != 0 ? supplied : number_after(numberer, highest);

	/* Only a number above the highest can clash with a new line's. */
	if (remembered || number <= highest)
		line_lock_release(numberer->lock);
	if (number <= highest)
		return number;

	numberer->ceiling = number;
	if (remembered)
		*remembered = number;
	else if (in_sequence)
		parent_memo_add(numberer->memo, parent_hash, number);
	return number;
}

static HeapTuple
number_row(Numberer *numberer, HeapTuple tuple, TupleTableSlot *row)
{
	bool in_sequence = follows_last_row(numberer);
	bool parent_changed = column_values_read(&numberer->parent, row);
	AttrNumber null_column = null_parent_column(numberer);
	int64 supplied = 0;
	int64 number;
	Datum value;

	integer_column_read(&numberer->number, row, &supplied);
	if (null_column != InvalidAttrNumber)
	{
		if (supplied != 0)
			return tuple;
		ereport(
			ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("new row of table \"%s\" has no parent",
				   RelationGetRelationName(numberer->table)),
			errdetail(
				"Column \"%s\" is null, and column \"%s\" is numbered for each parent.",
				column_name_of(numberer->table, null_column),
				column_name_of(numberer->table, numberer->number.number)),
			errhint("Supply the parent, or the row's own number."),
			errtablecol(numberer->table, null_column));
	}

	number = claim_number(numberer, supplied, parent_changed, in_sequence);
	if (supplied != 0)
		return tuple;
	value = integer_column_datum(&numberer->number, numberer->table, number);
	return row_with_values(row, 1, &numberer->number.number, &value);
}

PG_FUNCTION_INFO_V1(skgen_fill_line_number);
Datum
skgen_fill_line_number(PG_FUNCTION_ARGS)
{
	TriggerData *data = attachment_trigger_data(fcinfo);

	if (fcinfo->flinfo->fn_extra == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		fcinfo->flinfo->fn_extra = make_numberer(data);
		MemoryContextSwitchTo(caller);
	}
	return PointerGetDatum(
		number_row(fcinfo->flinfo->fn_extra, data->tg_trigtuple, data->tg_trigslot));
}
