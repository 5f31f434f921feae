/*
 * key_scan.h
 *		Reading the keys that a table holds between two bounds.
 */
#ifndef SKGEN_KEY_SCAN_H
#define SKGEN_KEY_SCAN_H

#include "utils/snapshot.h"

#include "stored/key_columns.h"

/* Returns false to end the scan. */
typedef bool (*KeyVisitor)(int64 key, void *context);

extern bool key_scan_highest(const KeyColumn *column, int64 above, int64 *highest,
							 Snapshot snapshot);
extern void key_scan_all(const KeyColumn *column, int64 above, int64 highest,
						 KeyVisitor visit, void *context, Snapshot snapshot);

#endif /* SKGEN_KEY_SCAN_H */
