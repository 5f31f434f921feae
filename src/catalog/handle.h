/*
 * handle.h
 *		Opening a keyspace: the look-up, the right and the lock.
 */
#ifndef SKGEN_HANDLE_H
#define SKGEN_HANDLE_H

#include "miscadmin.h"

#include "catalog/rights.h"

/*
 * Remembers an opened keyspace from row to row, until something happens that
 * could change the keyspace or the right.  It starts out zeroed, and must always
 * be used with the same right and lock mode.
 */
typedef struct KeyspaceHandle
{
	uint64 generation;
	Oid role;
	const Keyspace *keyspace;
} KeyspaceHandle;

/* The mode may be NoLock, for a caller that can live with an outdated answer. */
extern const Keyspace *keyspace_open(const char *name, Oid role, Right right,
									 LOCKMODE mode);
extern const Keyspace *keyspace_open_if_exists(const char *name, Oid role, Right right,
											   LOCKMODE mode);
extern const Keyspace *handle_open(KeyspaceHandle *handle, const char *name, Oid role,
								   Right right, LOCKMODE mode);

static inline bool
handle_is_current(const KeyspaceHandle *handle, Oid role)
{
	return handle->generation == keyspace_generation && handle->role == role;
}

/* For a handle that is always used with the same name. */
static inline const Keyspace *
handle_get(KeyspaceHandle *handle, const char *name, Oid role, Right right,
		   LOCKMODE mode)
{
	if (likely(handle_is_current(handle, role)))
		return handle->keyspace;
	return handle_open(handle, name, role, right, mode);
}

/* The keyspace that a function's first argument names, for the current user. */
static inline const Keyspace *
handle_get_arg(KeyspaceHandle *handle, FunctionCallInfo fcinfo, Right right,
			   LOCKMODE mode)
{
	if (likely(handle_is_current(handle, GetUserId()) &&
			   keyspace_arg_is(fcinfo, handle->keyspace->name)))
		return handle->keyspace;
	return handle_open(handle, keyspace_name_arg(fcinfo), GetUserId(), right, mode);
}

#endif /* SKGEN_HANDLE_H */
