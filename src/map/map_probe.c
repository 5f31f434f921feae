/*
 * map_probe.c
 *		Finding the row of a natural key without the executor.
 *
 * A probe sees what a new statement would: the transaction's own changes, and
 * those of others as the isolation level allows.  The caller has checked
 * privileges, that row security does not apply, and that the rows are in the table.
 *
 * Nothing stays open or pinned between calls, because a function is not told
 * when its last call has been made.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/nbtree.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_am.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/plancat.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "columns/rows.h"
#include "compat.h"
#include "map/map_hints.h"
#include "map/map_probe.h"
#include "map/map_route.h"

/* When to first think of scanning the table, and what a scan costs in searches. */
#define FIRST_SCAN_REVIEW 256
#define SEARCHES_PER_PAGE 2.0
#define SEARCHES_PER_ROW (1.0 / 32)

typedef struct TermType
{
	int16 length;
	bool by_value;
	FmgrInfo compare;
} TermType;

struct Probe
{
	const NaturalKey *natural;
	TermType *types;
	ScanKey scan_keys;
	TupleTableSlot *row;

	Hints hints;
	RelFileLocator file;
	int64 searches;	   /* rows found through the index */
	int64 scan_review; /* at how many searches to think of a scan; 0 after one */

	HTAB *partitions; /* of a partitioned table: those probed so far */
};

typedef struct PartitionProbe
{
	Oid partition;
	Probe *probe; /* NULL if it cannot be probed */
} PartitionProbe;

/* What a search of the index came to. */
typedef enum Search
{
	SEARCH_FOUND,
	SEARCH_NO_ENTRY,
	SEARCH_NONE_VISIBLE, /* entries of dead rows, or of rows too new to see */
} Search;

/*
 * An index that was built over updated rows knows only their latest values, so
 * the planner keeps it from older snapshots.  Under READ COMMITTED, ours is new.
 */
static bool
is_too_new(Relation index)
{
	return index->rd_index->indcheckxmin && IsolationUsesXactSnapshot() &&
		   !TransactionIdPrecedes(HeapTupleHeaderGetXmin(index->rd_indextuple->t_data),
								  TransactionXmin);
}

/* Another access method need not have TIDs that last, nor know our snapshots. */
static bool
can_probe(const NaturalKey *natural)
{
	Relation table = table_open(natural->table, NoLock);
	Relation index = index_open(natural->index, NoLock);
	bool can = table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ||
			   (table->rd_rel->relam == HEAP_TABLE_AM_OID && !is_too_new(index));

	index_close(index, NoLock);
	table_close(table, NoLock);
	return can;
}

static Probe *
create(const NaturalKey *natural, Size *allowance)
{
	MemoryContext caller;
	Relation table;
	Relation index;
	Probe *probe;

	if (!can_probe(natural))
		return NULL;

	caller = MemoryContextSwitchTo(natural->estate->es_query_cxt);
	table = table_open(natural->table, NoLock);
	index = index_open(natural->index, NoLock);
	probe = palloc0(sizeof(Probe));
	probe->natural = natural;
	probe->types = palloc(natural->nterms * sizeof(TermType));
	probe->scan_keys = palloc(natural->nterms * sizeof(ScanKeyData));
	for (int i = 0; i < natural->nterms; i++)
	{
		TermType *type = &probe->types[i];

		get_typlenbyval(exprType(list_nth(natural->terms, i)), &type->length,
						&type->by_value);
		fmgr_info(index_getprocid(index, i + 1, BTORDER_PROC), &type->compare);
		ScanKeyEntryInitialize(&probe->scan_keys[i], 0, i + 1, BTEqualStrategyNumber,
							   InvalidOid, index->rd_indcollation[i],
							   get_opcode(index_equality_operator(index, i)), 0);
	}
	probe->row = make_unpinned_slot(table, table_slot_callbacks(table));
	hints_init(&probe->hints, allowance);
	probe->file = table->rd_locator;
	probe->scan_review = FIRST_SCAN_REVIEW;

	if (table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
	{
		HASHCTL options = {.keysize = sizeof(Oid),
						   .entrysize = sizeof(PartitionProbe),
						   .hcxt = CurrentMemoryContext};

		probe->partitions = hash_create("skgen_map partitions", 16, &options,
										HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}

	index_close(index, NoLock);
	table_close(table, NoLock);
	MemoryContextSwitchTo(caller);
	return probe;
}

/* Returns NULL if only a statement can read the table. */
Probe *
probe_create(const NaturalKey *natural)
{
	Size *allowance = MemoryContextAlloc(natural->estate->es_query_cxt, sizeof(Size));

	*allowance = (Size) work_mem * 1024;
	return create(natural, allowance);
}

/* Equal terms that are spelt differently get a hint each, which does no harm. */
static uint32
hash_terms(const Probe *probe, const NullableDatum *terms)
{
	uint32 hash = 0;

	for (int i = 0; i < probe->natural->nterms; i++)
		if (!terms[i].isnull)
			hash = hash_combine(hash, datum_image_hash(terms[i].value,
													   probe->types[i].by_value,
													   probe->types[i].length));
	return hash;
}

/* Would the index take these for the same natural key? */
bool
probe_terms_equal(Probe *probe, const NullableDatum *left, const NullableDatum *right)
{
	for (int i = 0; i < probe->natural->nterms; i++)
	{
		TermType *type = &probe->types[i];

		if (left[i].isnull != right[i].isnull)
			return false;
		if (!left[i].isnull &&
			!datum_image_eq(left[i].value, right[i].value, type->by_value,
							type->length) &&
			DatumGetInt32(FunctionCall2Coll(&type->compare,
											probe->scan_keys[i].sk_collation,
											left[i].value, right[i].value)) != 0)
			return false;
	}
	return true;
}

void
probe_remember(Probe *probe, const NullableDatum *terms, ItemPointer tid)
{
	hints_put(&probe->hints, hash_terms(probe, terms), tid);
}

/* Fetches a visible row from a heap page that the caller has pinned for the slot. */
static bool
fetch_from_buffer(Probe *probe, Buffer buffer, ItemPointer tid, Snapshot snapshot)
{
	HeapTuple tuple = &((BufferHeapTupleTableSlot *) probe->row)->base.tupdata;
	Page page = BufferGetPage(buffer);
	OffsetNumber offset = ItemPointerGetOffsetNumber(tid);
	bool visible = false;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	if (offset <= PageGetMaxOffsetNumber(page) &&
		ItemIdIsNormal(PageGetItemId(page, offset)))
	{
		ItemId item = PageGetItemId(page, offset);

		tuple->t_data = (HeapTupleHeader) PageGetItem(page, item);
		tuple->t_len = ItemIdGetLength(item);
		tuple->t_self = *tid;
		tuple->t_tableOid = probe->natural->table;
		visible = HeapTupleSatisfiesVisibility(tuple, snapshot, buffer);
	}
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);

	if (visible)
		ExecStorePinnedBufferHeapTuple(tuple, probe->row, buffer);
	else
		ReleaseBuffer(buffer);
	return visible;
}

/*
 * Fetches the row at a hinted place, if it is visible.  Our lock keeps VACUUM
 * from cutting its page off the table.
 *
 * Under READ COMMITTED, SnapshotSelf judges one row as a new snapshot would,
 * without the cost of taking one.  Most of what remains is opening the table and
 * looking up the page, so try the buffer that last held it; but not under
 * SERIALIZABLE, where the table's access method has to record the read.  Without
 * this, mapping known values is slower than a join.
 */
static bool
fetch_hinted(Probe *probe, ItemPointer tid)
{
	Snapshot snapshot =
		IsolationUsesXactSnapshot() ? GetTransactionSnapshot() : SnapshotSelf;
	Buffer *recent = hints_buffer(&probe->hints, tid);
	Relation table;
	bool visible;

	if (*recent != InvalidBuffer && !IsolationIsSerializable() &&
		ReadRecentBuffer(probe->file, MAIN_FORKNUM, ItemPointerGetBlockNumber(tid),
						 *recent))
		return fetch_from_buffer(probe, *recent, tid, snapshot);

	table = table_open(probe->natural->table, NoLock);
	visible = table_tuple_fetch_row_version(table, tid, snapshot, probe->row);
	if (visible)
		*recent = ((BufferHeapTupleTableSlot *) probe->row)->buffer;
	table_close(table, NoLock);
	return visible;
}

/* Fetches the hinted row, if it is still alive and has this natural key. */
static bool
follow_hint(Probe *probe, const NullableDatum *terms)
{
	ItemPointer tid = hints_get(&probe->hints, hash_terms(probe, terms));
	NullableDatum found[INDEX_MAX_KEYS];

	return tid != NULL && fetch_hinted(probe, tid) &&
		   natural_key_applies_to(probe->natural, probe->row) &&
		   natural_key_terms(probe->natural, probe->row, found) &&
		   probe_terms_equal(probe, terms, found);
}

/* Takes a hint for every row.  SnapshotSelf takes no predicate locks. */
static void
scan_for_hints(Probe *probe, Relation table)
{
	ExprContext *context = GetPerTupleExprContext(probe->natural->estate);
	MemoryContext per_call = context->ecxt_per_tuple_memory;
	MemoryContext per_row =
		AllocSetContextCreate(per_call, "skgen_map scan", ALLOCSET_DEFAULT_SIZES);
	TableScanDesc scan =
		table_beginscan_strat(table, SnapshotSelf, 0, NULL, true, false);

	/* The caller's terms are in per_call, so that cannot be what is reset. */
	context->ecxt_per_tuple_memory = per_row;
	while (table_scan_getnextslot(scan, ForwardScanDirection, probe->row))
	{
		MemoryContext caller = MemoryContextSwitchTo(per_row);
		NullableDatum terms[INDEX_MAX_KEYS];

		CHECK_FOR_INTERRUPTS();
		if (natural_key_applies_to(probe->natural, probe->row) &&
			natural_key_terms(probe->natural, probe->row, terms))
			probe_remember(probe, terms, &probe->row->tts_tid);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(per_row);
	}
	context->ecxt_per_tuple_memory = per_call;
	MemoryContextDelete(per_row);
	table_endscan(scan);
}

/*
 * Scans the table once the searches so far have cost as much as that will, so a
 * short load never scans, and a long one stops searching early.
 */
static void
consider_scanning(Probe *probe, Relation table)
{
	BlockNumber pages;
	double rows;
	double all_visible;

	probe->scan_review += probe->scan_review / 2;
	estimate_rel_size(table, NULL, &pages, &rows, &all_visible);
	if (probe->searches >= pages * SEARCHES_PER_PAGE + rows * SEARCHES_PER_ROW &&
		hints_make_room(&probe->hints, rows))
	{
		probe->scan_review = 0;
		scan_for_hints(probe, table);
	}
}

static IndexScanDesc
begin_search(Probe *probe, Relation table, const NullableDatum *terms,
			 Snapshot snapshot)
{
	int nterms = probe->natural->nterms;
	Relation index = index_open(probe->natural->index, NoLock);
	IndexScanDesc scan = index_beginscan(table, index, snapshot, nterms, 0);

	for (int i = 0; i < nterms; i++)
	{
		probe->scan_keys[i].sk_argument = terms[i].value;
		probe->scan_keys[i].sk_flags = terms[i].isnull ? SK_ISNULL | SK_SEARCHNULL : 0;
	}
	index_rescan(scan, probe->scan_keys, nterms, NULL, 0);
	return scan;
}

static void
end_search(IndexScanDesc scan)
{
	Relation index = scan->indexRelation;

	index_endscan(scan);
	index_close(index, NoLock);
}

/* Only an MVCC snapshot is sure to meet a row that is being updated. */
static Search
search_index(Probe *probe, Relation table, const NullableDatum *terms)
{
	Search result = SEARCH_NO_ENTRY;
	IndexScanDesc scan;

	PushActiveSnapshot(GetTransactionSnapshot());
	scan = begin_search(probe, table, terms, GetActiveSnapshot());
	while (result != SEARCH_FOUND && index_getnext_tid(scan, ForwardScanDirection))
		result =
			index_fetch_heap(scan, probe->row) ? SEARCH_FOUND : SEARCH_NONE_VISIBLE;
	end_search(scan);
	PopActiveSnapshot();
	return result;
}

/*
 * Looks for a row too new for our snapshot, and waits for the transaction that
 * is inserting it.  Returns whether to search again.
 */
static bool
await_rival(Probe *probe, Relation table, const NullableDatum *terms)
{
	SnapshotData dirty;
	IndexScanDesc scan;
	ItemPointerData tid;
	bool found;

	if (RecoveryInProgress())
		return false;

	InitDirtySnapshot(dirty);
	scan = begin_search(probe, table, terms, &dirty);
	found = index_getnext_slot(scan, ForwardScanDirection, probe->row);
	tid = probe->row->tts_tid;
	ExecClearTuple(probe->row);
	end_search(scan);

	if (!found)
		return false;
	if (TransactionIdIsValid(dirty.xmin) && dirty.speculativeToken != 0)
		SpeculativeInsertionWait(dirty.xmin, dirty.speculativeToken);
	else if (TransactionIdIsValid(dirty.xmin))
		XactLockTableWait(dirty.xmin, table, &tid, XLTW_InsertIndex);
	else if (IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("could not serialize access due to concurrent update"),
				errdetail("Another transaction put this natural key in table \"%s\" "
						  "after this one began.",
						  RelationGetRelationName(table)),
				errhint("Retry the transaction."));
	return true;
}

/* Leaves the row, if there is one, in probe->row. */
static bool
fetch_through_index(Probe *probe, const NullableDatum *terms)
{
	Relation table = table_open(probe->natural->table, NoLock);
	Search result;

	if (probe->scan_review != 0 && probe->searches >= probe->scan_review)
		consider_scanning(probe, table);

	do
	{
		CHECK_FOR_INTERRUPTS();
		result = search_index(probe, table, terms);
	} while (result == SEARCH_NONE_VISIBLE && await_rival(probe, table, terms));
	table_close(table, NoLock);

	if (result != SEARCH_FOUND)
		return false;
	probe->searches++;
	probe_remember(probe, terms, &probe->row->tts_tid);
	return true;
}

static ProbeResult
find_in_table(Probe *probe, const NullableDatum *terms, int64 *key)
{
	const NaturalKey *natural = probe->natural;
	bool found = follow_hint(probe, terms) || fetch_through_index(probe, terms);

	if (found)
	{
		bool isnull;
		Datum value = slot_getattr(probe->row, natural->key_attnum, &isnull);

		*key = natural_key_surrogate(natural, value, isnull);
	}
	ExecClearTuple(probe->row);
	return found ? PROBE_FOUND : PROBE_ABSENT;
}

static ProbeResult
find_in_partitions(Probe *probe, const NullableDatum *terms, int64 *key)
{
	Relation table = table_open(probe->natural->table, NoLock);
	Oid partition = route_terms(probe->natural, table, terms);
	PartitionProbe *entry;

	table_close(table, NoLock);
	if (!OidIsValid(partition))
		return PROBE_ABSENT;

	entry = hash_search(probe->partitions, &partition, HASH_FIND, NULL);
	if (entry == NULL)
	{
		Probe *created = create(natural_key_of_partition(probe->natural, partition),
								probe->hints.allowance);

		entry = hash_search(probe->partitions, &partition, HASH_ENTER, NULL);
		entry->probe = created;
	}
	return entry->probe != NULL ? probe_find(entry->probe, terms, key) : PROBE_UNABLE;
}

/*
 * Gets the key of the row with these terms.  If another transaction is inserting
 * that row, waits for it first, so that the caller draws no key in vain.
 */
ProbeResult
probe_find(Probe *probe, const NullableDatum *terms, int64 *key)
{
	CommandCounterIncrement();
	return probe->partitions != NULL ? find_in_partitions(probe, terms, key)
									 : find_in_table(probe, terms, key);
}
