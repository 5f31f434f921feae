/*
 * series_lines.c
 *		Line numbers from a series, in which each parent is a scope.
 *
 * The series remembers numbers whose lines are gone, and makes transactions on one
 * parent take turns.  What is left to do here:
 *
 * - A row is numbered before ON CONFLICT looks at it.  So its number counts only
 *   once the row is known to be stored, and is handed back otherwise.
 * - An UPDATE, or a load with triggers off, stores numbers that the series has not
 *   seen.  So a statement looks at each parent's highest line once.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/system_rows.h"
#include "lines/deleted_lines.h"
#include "lines/line_witness.h"
#include "lines/series_lines.h"
#include "lines/stored_rows.h"
#include "series/series.h"

/* Finds the count of a row's parent. */
typedef struct ParentScopes
{
	KeyspaceHandle handle;
	const char *series;
	Oid owner; /* of the table, whose right to the series is used */
	const ColumnValues *parent;
	ScopePartWriter *writers;
	StringInfoData parts;
	Count *count; /* of the last parent, for as long as the handle is current */
} ParentScopes;

struct SeriesLines
{
	Siblings *siblings;
	ParentScopes scopes;
	LineParent parent;
	const Witness *witness;
	bool is_local;	/* series_require_local() has been called for this handle */
	uint64 visitor; /* marks the counts whose lines this statement has looked at */

	StoredRows stored;
	RowInFlight latest; /* its count is NULL unless its number is yet to be settled */
	int64 latest_number;
	TransactionId latest_transaction; /* skgen_map keeps a trigger for many */
	MemoryContextCallback at_statement_end;
};

static uint64 last_visitor;

static void
parent_scopes_init(ParentScopes *scopes, const Attachment *attachment, Relation table,
				   const ColumnValues *parent)
{
	*scopes = (ParentScopes){
		.series = attachment->keyspace,
		.owner = table_owner(attachment_root(attachment)),
		.parent = parent,
		.writers = palloc(list_length(parent->columns) * sizeof(ScopePartWriter))};
	initStringInfo(&scopes->parts);

	for (int i = 0; i < list_length(parent->columns); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table),
												 list_nth_int(parent->columns, i) - 1);

		scopes->writers[i] = scope_part_writer(column->atttypid, column->attcollation);
	}
}

static void
parent_scopes_open(ParentScopes *scopes)
{
	KeyspaceHandle handle;
	const Keyspace *series = series_open(&handle, scopes->series, scopes->owner);

	if (series->minimum_value < 1)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot number lines from series \"%s\"", series->name),
			errdetail("It starts from %lld, and a line number of 0 asks for a new one.",
					  (long long) series->minimum_value),
			errhint("Use a series whose first_number is at least 1."));
	scopes->handle = handle;
	scopes->count = NULL;
}

static Count *
parent_scopes_find(ParentScopes *scopes, bool parent_changed)
{
	if (scopes->count == NULL || parent_changed)
	{
		scopes->count = NULL;
		resetStringInfo(&scopes->parts);
		for (int i = 0; i < list_length(scopes->parent->columns); i++)
			scope_add_part(&scopes->parts, scopes->writers[i],
						   scopes->parent->values[i]);
		scopes->count = count_for(scopes->handle.keyspace, scope_of(&scopes->parts));
	}
	return scopes->count;
}

/* Is the statement's last number still waiting to be settled? */
static bool
latest_is_unsettled(const SeriesLines *lines)
{
	const Count *count = lines->latest.count;

	return count != NULL && lines->latest_transaction == GetTopTransactionIdIfAny() &&
		   count->state.witness == lines->witness &&
		   count->state.last == lines->latest_number;
}

/* No index can be read here, but the usual answer needs none. */
static void
settle_if_stored(void *argument)
{
	SeriesLines *lines = argument;

	if (IsTransactionState() && latest_is_unsettled(lines) &&
		stored_rows_include_last(&lines->stored))
		count_settle(lines->latest.count, true);
}

/* The current memory context must be one that ends with the statement. */
SeriesLines *
series_lines_create(const TriggerData *data, Siblings *siblings,
					const ColumnValues *parent)
{
	SeriesLines *lines = palloc0(sizeof(SeriesLines));

	lines->siblings = siblings;
	lines->parent =
		(LineParent){.columns = *parent, .table = RelationGetDescr(siblings->table)};
	parent_scopes_init(&lines->scopes, siblings->attachment, siblings->table, parent);
	stored_rows_init(&lines->stored, data);
	if (!lines->stored.fires_last)
		line_witness_watch(&lines->latest);
	lines->at_statement_end =
		(MemoryContextCallback){.func = settle_if_stored, .arg = lines};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &lines->at_statement_end);
	return lines;
}

/*
 * Call for each row before its parent is read, to settle the previous row's number.
 * If anything has come between, that is left to the witness.
 */
void
series_lines_settle(SeriesLines *lines)
{
	bool surely_stored = stored_rows_follow_last(&lines->stored);

	if (latest_is_unsettled(lines))
		count_settle(lines->latest.count,
					 surely_stored || line_was_stored(lines->siblings->own_index,
													  lines->parent.columns.values,
													  lines->latest_number));
	lines->latest.count = NULL;
}

/* The parent's highest line.  One that is being changed matters only above "last". */
static int64
highest_line(SeriesLines *lines, int64 last)
{
	int64 highest = 0;
	ListCell *cell;

	foreach (cell, siblings_indexes(lines->siblings))
	{
		LineSearch search = deleted_lines_search(lfirst(cell), &lines->parent);

		while (search.highest > last && TransactionIdIsValid(search.rival))
		{
			XactLockTableWait(search.rival, NULL, NULL, XLTW_None);
			search = deleted_lines_search(lfirst(cell), &lines->parent);
		}
		highest = Max(highest, search.highest);
	}
	return highest;
}

static Count *
hold_parent(SeriesLines *lines, int64 supplied, bool parent_changed)
{
	Count *count;

	if (!series_is_open(&lines->scopes.handle, lines->scopes.owner))
	{
		parent_scopes_open(&lines->scopes);
		lines->witness =
			line_witness_for(lines->siblings->attachment, lines->siblings->table);
		lines->is_local = false;
		lines->visitor = ++last_visitor;
	}

	count = parent_scopes_find(&lines->scopes, parent_changed);
	lines->parent.hash = count->hash;

	/* A restore supplies its numbers, and must load on any server. */
	if (supplied == 0 && !lines->is_local)
	{
		series_require_local(lines->scopes.handle.keyspace);
		lines->is_local = true;
	}

	if (count->last_visitor != lines->visitor || !count->state.held)
	{
		count_hold(count, PG_INT64_MIN, supplied == 0);
		count_hold(count, highest_line(lines, count->state.last), false);
		count->last_visitor = lines->visitor;
	}
	else
		count_hold(count, PG_INT64_MIN, false);
	return count;
}

/* The row's number: the supplied one, unless that is 0. */
int64
series_lines_claim(SeriesLines *lines, int64 supplied, bool parent_changed)
{
	Count *count = hold_parent(lines, supplied, parent_changed);
	int64 before = count->state.last;
	int64 number = supplied != 0 ? supplied : count_next(count);

	deleted_lines_note_row(lines->siblings->own_index, &lines->parent, number,
						   lines->stored.fires_last);
	if (number > before)
	{
		if (supplied != 0)
			count_hold(count, supplied, false);
		count_await_row(count, lines->witness, before);
		lines->latest.count = count;
		lines->latest_number = number;
		lines->latest_transaction = GetTopTransactionId();
	}
	return number;
}

/* Moves each parent past its lines in one table or partition, which is locked. */
void
series_lines_count_stored(const Attachment *attachment)
{
	Relation table = table_open(attachment->table, AccessShareLock);
	MemoryContext row_context = AllocSetContextCreate(
		CurrentMemoryContext, "skgen stored line", ALLOCSET_SMALL_SIZES);
	IntegerColumn number;
	ParentScopes scopes;
	ColumnValues parent;
	TupleTableSlot *row;
	Snapshot snapshot;
	TableScanDesc scan;

	integer_column_init(&number, attachment->table, attachment->key_column);
	column_values_init(&parent, attachment->sources);
	parent_scopes_init(&scopes, attachment, table, &parent);
	parent_scopes_open(&scopes);
	if (table->rd_rel->relkind != RELKIND_RELATION)
	{
		table_close(table, NoLock);
		return;
	}

	row = table_slot_create(table, NULL);
	snapshot = RegisterSnapshot(GetLatestSnapshot());
	scan = table_beginscan(table, snapshot, 0, NULL);
	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		MemoryContext caller = MemoryContextSwitchTo(row_context);
		int64 line;

		CHECK_FOR_INTERRUPTS();
		column_values_read(&parent, row);
		if (integer_column_read(&number, row, &line) &&
			memchr(parent.nulls, true, list_length(parent.columns)) == NULL)
			count_hold(parent_scopes_find(&scopes, true), line, false);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(row_context);
	}
	table_endscan(scan);
	UnregisterSnapshot(snapshot);
	ExecDropSingleTupleTableSlot(row);
	MemoryContextDelete(row_context);
	table_close(table, NoLock);
}
