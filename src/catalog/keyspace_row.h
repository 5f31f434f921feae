/*
 * keyspace_row.h
 *		A keyspace, and its row in skgen_catalog.keyspaces.
 */
#ifndef SKGEN_KEYSPACE_ROW_H
#define SKGEN_KEYSPACE_ROW_H

#include "access/htup.h"
#include "access/tupdesc.h"
#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

#include "layout.h"

#define KEYSPACE_COLUMNS 18

typedef struct Keyspace
{
	char name[NAMEDATALEN];
	int64 id; /* random; ties ended runs to the keyspace */
	char *owner;
	List *grantees; /* role names, or "public" */

	Layout layout; /* of the current run */
	int64 minimum_value;
	int64 maximum_value;
	bool has_initial_value;
	int64 initial_value;
	bool cycle;
	int64 block_size; /* 0 follows the rate of drawing */

	int64 run;	  /* 1, 2, 3 */
	int64 run_id; /* random; ties offsets and counters to the run */
	TimestampTz started_at;
	int64 previous_run_id; /* of the run that this one replaced, or 0 */

	struct KeyLocator *locator; /* cached by history.c */
} Keyspace;

extern void keyspace_set_name(Keyspace *keyspace, const char *name);
extern int64 keyspace_initial_start(const Keyspace *keyspace);

extern Keyspace *keyspace_from_row(HeapTuple row, TupleDesc columns);
extern void keyspace_to_values(const Keyspace *keyspace, Datum *values, bool *nulls);

extern List *keyspace_read(const char *name);
extern void keyspace_insert(const Keyspace *keyspace);
extern void keyspace_update(const Keyspace *keyspace);
extern void keyspace_delete(const Keyspace *keyspace);
extern void keyspace_announce_change(void);

#endif /* SKGEN_KEYSPACE_ROW_H */
