/*
 * stored.c
 *		Keeps draws away from the keys that tables hold.
 *
 * A key check tells of each key as it is stored (note_key.c).  Here are the other
 * moments at which we look, and the test of each block of keys before it is drawn.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "catalog/listeners.h"
#include "draw/local_partitions.h"
#include "stored/far_keys.h"
#include "stored/fences.h"
#include "stored/key_scan.h"
#include "stored/key_values.h"
#include "stored/stored.h"
#include "stored/strays.h"
#include "stored/sync.h"

/* While a keyspace is being granted: its columns whose keys did not count so far. */
static List *awaiting_grant;

static bool
may_have_cycled(const Keyspace *keyspace)
{
	return keyspace->cycle && keyspace->run > 1;
}

static bool
was_reset(const Keyspace *keyspace)
{
	return keyspace->run == 1 && keyspace->previous_run_id != 0;
}

/*
 * Before the first draw since a counter was loaded, probe each index that starts
 * with a column of the keyspace.  Rows can have come without their offsets, as
 * from a publication that lacks the catalog.  To probe at the load itself would
 * miss those that come between a sync and the cutover.
 */
static pg_attribute_hot void
probe_columns(const Keyspace *keyspace, Claim *claim)
{
	int64 below = claim->range.first_key - 1;
	RunKey run;
	List *columns;
	ListCell *cell;

	if (likely(counter_reserved(claim->counter) > 0) || may_have_cycled(keyspace) ||
		(was_reset(keyspace) && counter_used(claim->counter) == 0))
		return;

	run = claims_run_key(keyspace->run_id);
	columns = key_columns_to_probe(keyspace);
	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);
		int64 before_tail = tail_of(claim->range, type_ceiling(column->type)).after;
		int64 used = counter_used(claim->counter);
		int64 highest = below + before_tail;
		int64 fenced_from;

		if (used >= before_tail ||
			!key_scan_highest(column, below + used, &highest, NULL))
			continue;

		/* That row may yet be rejected.  If not, its key check moves the partition. */
		if (column->check != KEY_CHECK_NONE &&
			fence_covers(&run, claim->partition, highest - below, &fenced_from))
		{
			highest = below + (fenced_from - 1);
			key_scan_highest(column, below + used, &highest, NULL);
		}
		counter_raise_used(claim->counter, highest - below);
	}
	list_free_deep(columns);
}

static pg_attribute_hot int64
vet_keys(const Keyspace *keyspace, const RunKey *run, Claim *claim, int64 used_before)
{
	int64 clear;
	int64 lowest;
	int64 highest;

	if (unlikely(far_keys_settle_for_draw(keyspace, claim, used_before)))
		return used_before;

	clear = strays_step_over(keyspace, claim, used_before);
	if (likely(!fence_find(run, claim->partition, &lowest, &highest)) ||
		highest <= used_before)
		return clear;

	if (claim->needed >= lowest)
		counter_raise_used(claim->counter, highest);
	return Min(clear, lowest - 1);
}

/* The next run starts above the last offset, which must be past the stored keys. */
static void
before_run_ends(const Keyspace *keyspace)
{
	far_keys_settle_all();
}

/* A keyspace's columns whose owners may draw, or else those whose owners may not. */
static List *
columns_by_right(const Keyspace *keyspace, List *columns, bool may_draw)
{
	ListCell *cell;

	foreach (cell, columns)
		if (key_column_owner_may_draw(lfirst(cell), keyspace) != may_draw)
			columns = foreach_delete_current(columns, cell);
	return columns;
}

static void
before_change(const char *name, const char *action)
{
	const Keyspace *keyspace;

	/* What was stored or drawn before a reset says nothing of the keys after it. */
	far_keys_settle_all();
	draw_last.keyspace = NULL;

	awaiting_grant = NIL;
	if (strcmp(action, "grant") == 0 && (keyspace = keyspace_find(name)) != NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

		awaiting_grant =
			columns_by_right(keyspace, key_columns_of_keyspace(name), false);
		MemoryContextSwitchTo(caller);
	}
}

static bool
started_next_run(const Keyspace *before, const Keyspace *after)
{
	return after->run == before->run + 1 && !may_have_cycled(after) &&
		   claims_on_run(after)->is_new;
}

static void
after_change(const Keyspace *before, const Keyspace *after)
{
	List *columns = awaiting_grant;
	ListCell *cell;

	awaiting_grant = NIL;
	if (before == NULL || after == NULL || after->kind == KIND_SERIES ||
		local_partitions_on_worker())
		return;

	/* Strays are above the last offset, and need not be in a tail of the new run. */
	if (started_next_run(before, after))
	{
		columns = key_columns_of_keyspace(after->name);
		foreach (cell, columns)
			if (((KeyColumn *) lfirst(cell))->check == KEY_CHECK_NONE)
				columns = foreach_delete_current(columns, cell);
	}
	if (columns != NIL &&
		strcmp(((KeyColumn *) linitial(columns))->keyspace, after->name) == 0)
		sync_columns(after->name, columns_by_right(after, columns, true));
}

/*
 * The keyspace was created or has grown.  No table's owner can have been granted
 * a new one, so there we also take the tables that its creator could sync.
 */
static void
pass_keys_in_new_ranges(const Keyspace *keyspace)
{
	List *columns;
	bool is_new;
	ListCell *cell;

	if (local_partitions_on_worker())
		return;
	columns = key_columns_of_keyspace(keyspace->name);
	is_new = keyspace->previous_run_id == 0 && columns != NIL &&
			 claims_on_run(keyspace)->is_new;
	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);

		if (!key_column_owner_may_draw(column, keyspace) &&
			!(is_new &&
			  pg_class_aclcheck(column->table, GetUserId(), ACL_SELECT) == ACLCHECK_OK))
			columns = foreach_delete_current(columns, cell);
	}
	sync_columns(keyspace->name, columns);
}

static pg_attribute_hot void
on_transaction_event(XactEvent event, void *arg)
{
	awaiting_grant = NIL;
}

void
stored_init(void)
{
	static const KeyspaceListener listener = {.changing = before_change,
											  .changed = after_change,
											  .ranges_added = pass_keys_in_new_ranges,
											  .run_ending = before_run_ends,
											  .drawing = probe_columns,
											  .vetting = vet_keys};

	far_keys_init();
	keyspace_listen(&listener);
	RegisterXactCallback(on_transaction_event, NULL);
}
