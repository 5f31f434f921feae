/*
 * stored_keys.c
 *		Decides which stored keys of other nodes' partitions to report.
 *
 * A shard cannot tell a key that another node drew from one that a client
 * supplied.  Only the partition's node can, and asking it takes a connection.
 * Each answer settles all keys so far, which is not enough where keys keep rising.
 * So after a streak of like answers, a backend asks less often:
 *
 * - If its keys were supplied, it has the partition moved a margin further.
 *   That only skips keys.
 * - If they were drawn, it takes the next few on trust.  A supplied key among
 *   those goes unreported, which is the limit that the manual states.
 */
#include "postgres.h"

#include "utils/hsearch.h"

#include "citus/citus.h"
#include "citus/positions.h"
#include "citus/stored_keys.h"
#include "draw/local_partitions.h"
#include "draw/node.h"

/* This many like answers in a row make a streak. */
#define STREAK 16

/* Margin and trust grow until this many keys are stored for each question. */
#define KEYS_PER_QUESTION 256
#define MIN_SLACK 16
#define MAX_SLACK 65536

typedef struct RunPartition
{
	int64 run_id;
	int64 partition;
} RunPartition;

typedef struct Knowledge
{
	RunPartition key;
	int64 settled; /* keys up to here need no question */
	int64 stored;  /* since the last question */

	uint64 moves;	/* as last answered */
	bool was_drawn; /* nothing but draws had moved it since the answer before */
	int streak;
	int64 slack; /* the trust if so, else the margin */
} Knowledge;

static Knowledge *
knowledge_of(const Keyspace *keyspace, int64 partition)
{
	static HTAB *partitions;
	static Knowledge *recent;
	RunPartition key = {keyspace->run_id, partition};
	bool found;

	if (recent != NULL && memcmp(&recent->key, &key, sizeof(key)) == 0)
		return recent;

	if (partitions == NULL)
	{
		HASHCTL options = {.keysize = sizeof(RunPartition),
						   .entrysize = sizeof(Knowledge)};

		partitions =
			hash_create("skgen stored keys", 8, &options, HASH_ELEM | HASH_BLOBS);
	}
	recent = hash_search(partitions, &key, HASH_ENTER, &found);
	if (!found)
		*recent = (Knowledge){.key = key, .settled = PG_INT64_MIN};
	return recent;
}

static void
learn(Knowledge *known, Answer answer, bool was_drawn)
{
	if (was_drawn != known->was_drawn)
		known->streak = known->slack = 0;

	if (known->streak < STREAK)
		known->streak++;
	else if (!was_drawn || known->stored < KEYS_PER_QUESTION)
		known->slack = Min(Max(2 * known->slack, MIN_SLACK), MAX_SLACK);
	else
		known->slack /= 2;

	known->was_drawn = was_drawn;
	known->moves = answer.moves;
	known->stored = 0;
	known->settled = answer.last_key;
	if (was_drawn)
		known->settled += Min(known->slack, PG_INT64_MAX - Max(answer.last_key, 0));
}

bool
citus_partition_is_remote(const Keyspace *keyspace, int64 partition)
{
	return local_partitions_follow_groups(keyspace) && partition != this_node().group;
}

/* Call for each key of a remote partition that is stored.  False if it needs a report.
 */
bool
citus_key_is_settled(const Keyspace *keyspace, int64 partition, int64 key)
{
	Knowledge *known = knowledge_of(keyspace, partition);

	known->stored++;
	return key <= known->settled;
}

void
stored_keys_report(const Keyspace *keyspace, int64 partition, int64 key)
{
	Knowledge *known = knowledge_of(keyspace, partition);
	Answer answer = {.last_key = key, .moves = known->moves};

	if (key <= known->settled)
		return;

	/* Where there is no answer, asking for each row would not bring one. */
	positions_pass_on(keyspace, partition, key, known->was_drawn ? 0 : known->slack,
					  true, &answer);
	learn(known, answer, answer.moves == known->moves);
}
