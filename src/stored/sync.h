/*
 * sync.h
 *		Moving every partition past the keys in a column.
 */
#ifndef SKGEN_SYNC_H
#define SKGEN_SYNC_H

#include "draw/draw.h"
#include "stored/key_columns.h"

typedef enum SyncExtent
{
	SYNC_ALL_KEYS,
	SYNC_BUT_STRAYS,
} SyncExtent;

extern int64 sync_column(DrawState *draw, Oid table, AttrNumber column,
						 SyncExtent extent);
extern bool sync_highest_key(Oid table, AttrNumber column, int64 *key);
extern void sync_columns(const char *keyspace, const List *columns);

#endif /* SKGEN_SYNC_H */
