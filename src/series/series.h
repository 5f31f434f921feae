/*
 * series.h
 *		Series: the keyspaces that give gapless numbers.
 */
#ifndef SKGEN_SERIES_H
#define SKGEN_SERIES_H

#include "access/xact.h"

#include "catalog/handle.h"

extern const Keyspace *series_open(KeyspaceHandle *handle, const char *name, Oid role);
extern void series_require_local(const Keyspace *series);
extern void series_init(void);

static inline bool
series_is_open(const KeyspaceHandle *handle, Oid role)
{
	return handle_is_current(handle, role) && !XactReadOnly;
}

#endif /* SKGEN_SERIES_H */
