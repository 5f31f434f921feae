/*
 * settings.h
 *		A keyspace, and what its settings must satisfy.
 */
#ifndef SKGEN_SETTINGS_H
#define SKGEN_SETTINGS_H

#include "datatype/timestamp.h"

#include "layout.h"

typedef enum KeyspaceKind
{
	KIND_PLAIN,
	KIND_ADOPTED, /* made for a column by skgen_adopt(), and goes with it */
	KIND_SERIES,  /* has no use for its layout; minimum_value is its first number */
} KeyspaceKind;

typedef struct Keyspace
{
	char name[NAMEDATALEN];
	int64 id; /* ties ended runs to the keyspace */
	Oid declaration;
	Oid owner;
	bool has_row;

	KeyspaceKind kind;
	Layout layout;			   /* of the current run */
	int64 next_partition_size; /* 0 if later runs keep the size */
	int64 minimum_value;
	int64 maximum_value;
	bool has_initial_value;
	int64 initial_value;
	bool cycle;
	int64 block_size; /* 0 follows the rate of drawing */
	bool distributed; /* each Citus node draws from its group's partition */

	int64 run;	  /* 1, 2, 3 */
	int64 run_id; /* ties offsets and counters to the run */
	TimestampTz started_at;
	int64 previous_run_id; /* of the run that this one replaced, or 0 */

	/* Has no row yet, and the row that is to come places keys differently. */
	bool awaits_history;

	struct KeyLocator *locator; /* cached by history.c */
} Keyspace;

extern Keyspace keyspace_defaults(const char *name);
extern void keyspace_validate(const Keyspace *keyspace);
extern int64 keyspace_initial_start(const Keyspace *keyspace);
extern Layout keyspace_next_layout(const Keyspace *keyspace, int64 starting_value);

extern const char *keyspace_kind_name(KeyspaceKind kind);
extern KeyspaceKind keyspace_kind_named(const char *name);

/* Has it a partition for each group of a Citus cluster, from 0 up? */
static inline bool
keyspace_has_groups(const Keyspace *keyspace)
{
	return keyspace->kind != KIND_SERIES && !layout_is_fixed(&keyspace->layout) &&
		   keyspace->layout.first_partition == 0;
}

#endif /* SKGEN_SETTINGS_H */
