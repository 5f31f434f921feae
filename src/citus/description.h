/*
 * description.h
 *		What a worker is told about a keyspace, as text.
 */
#ifndef SKGEN_DESCRIPTION_H
#define SKGEN_DESCRIPTION_H

#include "catalog/keyspace.h"

/* The keyspace is being dropped. */
#define DESCRIPTION_OF_NONE "-- dropped"

typedef struct Description
{
	Keyspace keyspace;
	List *ended_runs; /* of EndedRun */
	List *last_keys;  /* of int64: how far the coordinator knows partitions to be */
} Description;

extern char *description_write(const Keyspace *keyspace);
extern char *description_add_key(const char *text, int64 last_key);
extern List *description_last_keys(const Keyspace *keyspace);
extern Description description_read(const char *name, const char *text);

#endif /* SKGEN_DESCRIPTION_H */
