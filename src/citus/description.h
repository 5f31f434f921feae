/*
 * description.h
 *		What a worker is told about a keyspace, as text.
 */
#ifndef SKGEN_DESCRIPTION_H
#define SKGEN_DESCRIPTION_H

#include "catalog/keyspace.h"

typedef struct Description
{
	Keyspace keyspace;
	bool is_dropped;  /* then only the name is set */
	List *ended_runs; /* of EndedRun */
	List *last_keys;  /* of int64: how far the coordinator knows partitions to be */
} Description;

extern char *description_write(const Keyspace *keyspace);
extern char *description_add_key(const char *text, int64 last_key);
extern List *description_last_keys(const Keyspace *keyspace);
extern char *description_write_dropped(const char *name);
extern Description description_read(const char *function, const char *text);

#endif /* SKGEN_DESCRIPTION_H */
