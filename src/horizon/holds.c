/*
 * holds.c
 *		Finds the lowest key, in each partition, that may belong to a
 *		transaction which a snapshot does not see as ended.
 *
 * A writer stores its note and then raises the counter.  A reader goes the
 * other way: it reads the counter, and then the notes.  So it has the note of
 * every transaction with a key below what it read.  One that is being prepared
 * stores its notes in a table before they lapse in the ledger, and the table is
 * read last.
 */
#include "postgres.h"

#include "horizon/holds.h"
#include "horizon/prepared.h"
#include "key_map.h"

static void
add_hold(NoteKind kind, int64 key, void *arg)
{
	Holds *holds = arg;
	uint64 offset = (uint64) key - (uint64) holds->layout.starting_value - 1;
	KeyMapEntry *lowest;
	bool found;

	if (kind != NOTE_DRAW)
		return;

	if (key <= holds->layout.starting_value)
	{
		holds->lowest_before_run = Min(holds->lowest_before_run, key);
		return;
	}

	if (holds->lowest_in_partition == NULL)
		holds->lowest_in_partition = key_map_create(holds->context, 8, NULL);

	/* Not layout_locate(), since the keyspace may have grown beyond our layout. */
	lowest = key_map_insert(holds->lowest_in_partition,
							(int64) (offset / holds->layout.partition_size), &found);
	if (!found || key < lowest->key)
		lowest->key = key;
}

Holds *
holds_create(const Keyspace *keyspace, const Layout *layout)
{
	Holds *holds = palloc(sizeof(Holds));

	*holds = (Holds){
		.context = CurrentMemoryContext,
		.layout = *layout,
		.search = {.keyspace_id = keyspace->id, .visit = add_hold, .arg = holds},
		.lowest_before_run = PG_INT64_MAX,
	};
	return holds;
}

/* Notes written after the first search are newer than the snapshot, so all count. */
static bool
catch_up(Holds *holds, Snapshot snapshot)
{
	if (holds->searched)
		return ledger_visit_new(&holds->search);

	if (!ledger_visit_unseen(&holds->search, snapshot))
		return false;
	holds->has_prepared = prepared_visit_unseen(&holds->search, snapshot);
	holds->searched = true;
	return true;
}

/*
 * Lower a key that a partition has reached to the partition's horizon.  Returns
 * false if the snapshot is too old to tell.
 *
 * A reader that goes by "id > last" reads on from one run into the next, so a
 * transaction that drew from an earlier run holds back every partition.
 */
bool
holds_lower(Holds *holds, Snapshot snapshot, int64 partition, int64 *key)
{
	MemoryContext caller = MemoryContextSwitchTo(holds->context);
	const KeyMapEntry *lowest = NULL;

	holds->too_old = holds->too_old || !catch_up(holds, snapshot);
	MemoryContextSwitchTo(caller);

	if (holds->lowest_in_partition != NULL)
		lowest = key_map_lookup(holds->lowest_in_partition, partition);
	if (lowest != NULL)
		*key = Min(*key, lowest->key - 1);
	if (holds->lowest_before_run != PG_INT64_MAX)
		*key = Min(*key, holds->lowest_before_run - 1);
	return !holds->too_old;
}

void
holds_report_too_old(const Keyspace *keyspace)
{
	ereport(
		ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
		errmsg("snapshot is too old for the horizon of keyspace \"%s\"",
			   keyspace->name),
		errdetail(
			"More transactions have drawn since it was taken than are remembered."),
		errhint(
			"Try again in a new transaction and ask for the horizon first, or raise \"skgen.horizon_history\"."));
}
