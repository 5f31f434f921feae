/*
 * history.h
 *		The runs of a keyspace that have ended.
 */
#ifndef SKGEN_HISTORY_H
#define SKGEN_HISTORY_H

#include "catalog/keyspace.h"
#include "catalog/tables.h"

typedef struct EndedRun
{
	int64 run;
	TimestampTz started_at;
	int64 starting_value;
	int64 partition_size;
	bool has_keys;
	int64 last_offset;
} EndedRun;

extern CatalogTable ended_runs_table;

extern List *history_list(const Keyspace *keyspace);
extern bool history_last_offset(const Keyspace *keyspace, int64 *last_offset);
extern void history_add(const Keyspace *keyspace, const EndedRun *ended);
extern void history_delete(const Keyspace *keyspace);

extern bool history_locate(const Keyspace *keyspace, int64 key, int64 *partition);

#endif /* SKGEN_HISTORY_H */
