/*
 * keyspace.h
 *		Keyspace rows, and this backend's cache of them.
 */
#ifndef SKGEN_KEYSPACE_H
#define SKGEN_KEYSPACE_H

#include "access/htup.h"
#include "access/tupdesc.h"
#include "datatype/timestamp.h"
#include "fmgr.h"
#include "nodes/pg_list.h"
#include "storage/lockdefs.h"

#include "layout.h"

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

	ItemPointerData tid;
} Keyspace;

/* What a transaction locks a keyspace for. */
#define DrawLock AccessShareLock
#define SettingsLock ShareUpdateExclusiveLock
#define RangesLock AccessExclusiveLock

/*
 * Whatever was derived from a keyspace, a right or a setting holds for as long
 * as this number stays the same.  It changes at the end of every transaction,
 * and is never 0.
 */
extern uint64 keyspace_generation;

/* The results stay in memory until the transaction ends. */
extern const Keyspace *keyspace_find(const char *name);
extern const Keyspace *keyspace_get(const char *name);
extern List *keyspace_list(void);

extern char *keyspace_name_arg(FunctionCallInfo fcinfo);
extern void keyspace_lock(const char *name, LOCKMODE mode);
extern int64 keyspace_initial_start(const Keyspace *keyspace);
extern KeyRange keyspace_range(const Keyspace *keyspace, int64 partition);
extern void keyspace_require_fixed(const Keyspace *keyspace, const char *purpose);

extern void keyspace_validate(const Keyspace *keyspace);
extern Keyspace *keyspace_from_row(HeapTuple row, TupleDesc columns);
extern void keyspace_store(const Keyspace *keyspace);
extern void keyspace_delete(const Keyspace *keyspace);
extern void keyspace_announce_change(void);
extern void keyspace_init(void);

#endif /* SKGEN_KEYSPACE_H */
