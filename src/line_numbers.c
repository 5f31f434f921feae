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
 * Every row looks for itself, because the one before may never have been stored:
 * ON CONFLICT or a later trigger can drop it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "common/hashfn.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "line_index.h"
#include "line_lock.h"

/* What one statement keeps for one attachment of one table or partition. */
typedef struct Numberer
{
	const Attachment *attachment;
	Relation table;
	MemoryContext context;
	IntegerColumn number;
	ColumnValues parent;
	TypeCacheEntry **parent_types;
	LineLock *lock;

	Oid scope;	   /* the table or partition that holds all of a row's siblings */
	List *members; /* of the scope, when "indexes" was made */
	List *indexes;

	/*
	 * While the lock stays on one parent and no nested insert comes between, no
	 * sibling is above this.  Starting there saves each new line from stepping
	 * over all those that the transaction has deleted.
	 */
	int64 ceiling;
	uint64 ceiling_row;
} Numberer;

/* Rows that this backend has numbered, in any statement. */
static uint64 rows_numbered;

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
make_numberer(Relation table, const Attachment *attachment)
{
	Numberer *numberer = palloc0(sizeof(Numberer));
	Oid root = attachment_root(attachment);
	ListCell *cell;

	numberer->attachment = attachment;
	numberer->table = table;
	numberer->context = CurrentMemoryContext;
	integer_column_init(&numberer->number, attachment->table, attachment->key_column);
	column_values_init(&numberer->parent, attachment->sources);
	numberer->scope = find_scope(table, root, attachment->sources);
	numberer->lock = line_lock_create(root);

	numberer->parent_types =
		palloc(list_length(attachment->sources) * sizeof(TypeCacheEntry *));
	foreach (cell, attachment->sources)
		numberer->parent_types[foreach_current_index(cell)] =
			lookup_type_cache(get_atttype(attachment->table, lfirst_int(cell)),
							  TYPECACHE_HASH_PROC_FINFO);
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
	List *members = numberer->scope == RelationGetRelid(numberer->table)
						? list_make1_oid(numberer->scope)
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

/* Equal parents hash alike.  A column of a type with no hash is left out. */
static uint32
hash_parent(const Numberer *numberer)
{
	uint32 hash = 0;
	ListCell *cell;

	foreach (cell, numberer->parent.columns)
	{
		int i = foreach_current_index(cell);
		FmgrInfo *function = &numberer->parent_types[i]->hash_proc_finfo;
		Oid collation =
			TupleDescAttr(RelationGetDescr(numberer->table), lfirst_int(cell) - 1)
				->attcollation;

		if (OidIsValid(function->fn_oid))
			hash = hash_combine(
				hash, DatumGetUInt32(FunctionCall1Coll(function, collation,
													   numberer->parent.values[i])));
	}
	return hash;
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
lock_highest(Numberer *numberer, bool parent_changed)
{
	bool has_lock = !parent_changed && line_lock_is_held(numberer->lock);

	if (numberer->ceiling_row != rows_numbered)
		numberer->ceiling = PG_INT64_MAX;
	for (;;)
	{
		TransactionId rival;
		int64 highest;

		if (!has_lock)
		{
			line_lock_acquire(numberer->lock, hash_parent(numberer));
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

static HeapTuple
number_row(Numberer *numberer, HeapTuple tuple, TupleTableSlot *row)
{
	Relation table = numberer->table;
	bool parent_changed = column_values_read(&numberer->parent, row);
	AttrNumber null_column = null_parent_column(numberer);
	int column = numberer->number.number;
	int64 supplied = 0;
	int64 highest;
	Datum value;
	bool isnull = false;

	integer_column_read(&numberer->number, row, &supplied);
	if (null_column != InvalidAttrNumber)
	{
		if (supplied != 0)
			return tuple;
		ereport(
			ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("new row of table \"%s\" has no parent",
				   RelationGetRelationName(table)),
			errdetail(
				"Column \"%s\" is null, and column \"%s\" is numbered for each parent.",
				column_name_of(table, null_column), column_name_of(table, column)),
			errhint("Supply the parent, or the row's own number."),
			errtablecol(table, null_column));
	}

	highest = lock_highest(numberer, parent_changed);
	numberer->ceiling_row = ++rows_numbered;

	if (supplied != 0)
	{
		/* Only a number above the highest can clash with a new line's. */
		if (supplied <= highest)
			line_lock_release(numberer->lock);
		numberer->ceiling = supplied;
		return tuple;
	}

	if (highest == PG_INT64_MAX)
		ereport(
			ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg(
				"column \"%s\" of table \"%s\" has no line number left for this parent",
				column_name_of(table, column), RelationGetRelationName(table)),
			errhint("Give the parent's last line a lower number."),
			errtablecol(table, column));
	numberer->ceiling = highest + 1;
	value = integer_column_datum(&numberer->number, table, highest + 1);
	return heap_modify_tuple_by_cols(tuple, RelationGetDescr(table), 1, &column, &value,
									 &isnull);
}

PG_FUNCTION_INFO_V1(skgen_fill_line_number);
Datum
skgen_fill_line_number(PG_FUNCTION_ARGS)
{
	TriggerData *data = attachment_trigger_data(fcinfo);

	if (fcinfo->flinfo->fn_extra == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		fcinfo->flinfo->fn_extra =
			make_numberer(data->tg_relation, attachment_being_fired(data, true));
		MemoryContextSwitchTo(caller);
	}
	return PointerGetDatum(
		number_row(fcinfo->flinfo->fn_extra, data->tg_trigtuple, data->tg_trigslot));
}
