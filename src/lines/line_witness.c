/*
 * line_witness.c
 *		Tells a series whether a line was stored with the number that it was given.
 *
 * No trigger runs when ON CONFLICT drops a statement's last row.  So the question is
 * put when the scope is next used, or at the commit, and the table's index answers.
 * In doubt the answer is yes, since a gap is better than a repeat.
 */
#include "postgres.h"

#include "access/relation.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "lines/line_witness.h"

typedef struct LineWitness
{
	Witness witness;
	Attachment attachment; /* its table and columns only */
	RelFileLocator file;
} LineWitness;

static dlist_head rows_in_flight = DLIST_STATIC_INIT(rows_in_flight);

static void
stop_watching(void *row)
{
	dlist_delete(&((RowInFlight *) row)->link);
}

/*
 * For a statement in which other triggers fire after ours, and may use the scope
 * before the row is stored.  The current memory context must end with it.
 */
void
line_witness_watch(RowInFlight *row)
{
	row->at_statement_end = (MemoryContextCallback){.func = stop_watching, .arg = row};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &row->at_statement_end);
	dlist_push_head(&rows_in_flight, &row->link);
}

static bool
is_in_flight(const Count *count)
{
	dlist_iter each;

	dlist_foreach(each, &rows_in_flight)
	{
		if (dlist_container(RowInFlight, link, each.cur)->count == count)
			return true;
	}
	return false;
}

/* A line that this transaction has deleted since has used its number too. */
bool
line_was_stored(LineIndex *index, const Datum *parent, int64 number)
{
	LineSearch search = line_index_search(index, parent, number - 1, number);

	return search.highest == number || search.own_deletions > 0;
}

static Datum *
parent_of(const Count *count, Relation table, List *columns)
{
	Datum *parent = palloc(list_length(columns) * sizeof(Datum));
	int i = 0;

	for (const char *part = NULL;
		 (part = scope_next_part(count_scope(count), part)) != NULL;)
	{
		Oid type = TupleDescAttr(RelationGetDescr(table), list_nth_int(columns, i) - 1)
					   ->atttypid;
		Oid input, input_argument;

		getTypeInputInfo(getBaseType(type), &input, &input_argument);
		parent[i++] =
			OidInputFunctionCall(input, unconstify(char *, part), input_argument, -1);
	}
	return parent;
}

/* TRUNCATE gives a table another file, unless this transaction made the one it has. */
static bool
may_have_lost_rows(Relation table, const LineWitness *line)
{
	bool file_is_new = table->rd_createSubid != InvalidSubTransactionId ||
					   table->rd_firstRelfilelocatorSubid != InvalidSubTransactionId;

	return !RelFileLocatorEquals(table->rd_locator, line->file) ||
		   (file_is_new && RelationGetNumberOfBlocks(table) == 0);
}

/* The transaction may have dropped, emptied or rewritten the table since. */
static bool
saw_stored(const Witness *witness, const Count *count)
{
	const LineWitness *line = (const LineWitness *) witness;
	const Attachment *attachment = &line->attachment;
	Relation table = try_relation_open(attachment->table, AccessShareLock);
	LineIndex *index = NULL;
	bool stored;

	if (table == NULL)
		return true;
	if (!may_have_lost_rows(table, line) && !is_in_flight(count))
		index = line_index_find(attachment->table, table, attachment);
	stored = index == NULL ||
			 line_was_stored(index, parent_of(count, table, attachment->sources),
							 count->state.last);
	relation_close(table, NoLock);
	return stored;
}

/* It lasts until the transaction ends.  A loop of single inserts shares one. */
const Witness *
line_witness_for(const Attachment *attachment, Relation table)
{
	static LineWitness *last;
	static uint64 last_generation;
	MemoryContext caller;

	if (last != NULL && last_generation == keyspace_generation &&
		RelFileLocatorEquals(last->file, table->rd_locator) &&
		last->attachment.key_column == attachment->key_column &&
		equal(last->attachment.sources, attachment->sources))
		return &last->witness;

	caller = MemoryContextSwitchTo(TopTransactionContext);
	last_generation = 0;
	last = palloc(sizeof(LineWitness));
	*last = (LineWitness){.witness = {saw_stored},
						  .attachment = {.table = attachment->table,
										 .key_column = attachment->key_column,
										 .sources = list_copy(attachment->sources)},
						  .file = table->rd_locator};
	last_generation = keyspace_generation;
	MemoryContextSwitchTo(caller);
	return &last->witness;
}
