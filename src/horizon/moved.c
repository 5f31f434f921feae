/*
 * moved.c
 *		Finds the partitions that a consumer has to look at.
 *
 * A consumer's row can name an epoch of the ledger, before which it has consumed
 * everything.  The notes since then name the partitions that have moved.  Where
 * they are forgotten, as after a restart, the consumer looks at all.
 */
#include "postgres.h"

#include "lib/qunique.h"

#include "horizon/ledger.h"
#include "horizon/moved.h"

/* Reading fewer partitions, or fewer entries, is cheaper than writing a row. */
#define FEW_PARTITIONS 32
#define FEW_ENTRIES 4096

static void
add_partition(NoteKind kind, int64 key, void *arg)
{
	Moved *moved = arg;
	int64 partition;

	moved->any_may_have |= kind == NOTE_ARRIVAL;
	if (!layout_locate(moved->layout, key, &partition))
		return;

	if (moved->count == moved->room)
	{
		moved->room *= 2;
		moved->partitions =
			repalloc_huge(moved->partitions, moved->room * sizeof(int64));
	}
	moved->partitions[moved->count++] = partition;
}

static int
compare_partitions(const void *a, const void *b)
{
	int64 partition_a = *(const int64 *) a;
	int64 partition_b = *(const int64 *) b;

	return (partition_a > partition_b) - (partition_a < partition_b);
}

/* NULL if that cannot be told. */
Moved *
moved_since(const Consumer *consumer)
{
	const Keyspace *keyspace = consumer->keyspace;
	LedgerSearch search = {.keyspace_id = keyspace->id, .visit = add_partition};
	Moved *moved;

	if (consumer->epoch == 0 || consumer->ledger != ledger_identity())
		return NULL;

	search.arg = moved = palloc(sizeof(Moved));
	*moved = (Moved){.layout = &keyspace->layout,
					 .partitions = palloc(FEW_PARTITIONS * sizeof(int64)),
					 .room = FEW_PARTITIONS};
	if (!ledger_visit_since(&search, consumer->epoch) || moved->any_may_have)
		return NULL;

	qsort(moved->partitions, moved->count, sizeof(int64), compare_partitions);
	moved->count = (int64) qunique(moved->partitions, moved->count, sizeof(int64),
								   compare_partitions);
	moved->entries_read = search.entries_read;
	return moved;
}

/* The place of the first one at or above a partition. */
int64
moved_find(const Moved *moved, int64 partition)
{
	int64 place = 0;

	while (place < moved->count && moved->partitions[place] < partition)
		place++;
	return place;
}

bool
moved_includes(const Moved *moved, int64 partition)
{
	return bsearch(&partition, moved->partitions, moved->count, sizeof(int64),
				   compare_partitions) != NULL;
}

/*
 * Is a new epoch worth a row, after a call that read these partitions, or with
 * NULL all of them?  One that returns keys is writing anyway.
 */
bool
moved_wants_new_epoch(const Moved *moved, int64 partitions_read, bool returns_keys)
{
	return partitions_read > FEW_PARTITIONS ||
		   (moved != NULL && (returns_keys || moved->entries_read > FEW_ENTRIES));
}
