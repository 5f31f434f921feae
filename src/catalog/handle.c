/*
 * handle.c
 *		Opening a keyspace: the look-up, the right and the lock.
 */
#include "postgres.h"

#include "catalog/handle.h"

/*
 * The right is checked before locking, or anyone could hold up a keyspace.
 * Waiting for the lock lets invalidations in, so go round until none came.
 */
static const Keyspace *
try_open(KeyspaceHandle *handle, const char *name, Oid role, Right right, LOCKMODE mode)
{
	for (;;)
	{
		uint64 generation = keyspace_generation;
		const Keyspace *keyspace = keyspace_find(name);

		if (keyspace == NULL)
			return NULL;
		rights_require(keyspace, role, right);
		if (mode != NoLock)
			keyspace_lock(keyspace, mode);
		if (generation == keyspace_generation)
		{
			*handle = (KeyspaceHandle){generation, role, keyspace};
			return keyspace;
		}
	}
}

pg_attribute_hot const Keyspace *
handle_open(KeyspaceHandle *handle, const char *name, Oid role, Right right,
			LOCKMODE mode)
{
	if (try_open(handle, name, role, right, mode) == NULL)
		keyspace_report_missing(name);
	return handle->keyspace;
}

const Keyspace *
keyspace_open(const char *name, Oid role, Right right, LOCKMODE mode)
{
	return handle_open(&(KeyspaceHandle){0}, name, role, right, mode);
}

const Keyspace *
keyspace_open_if_exists(const char *name, Oid role, Right right, LOCKMODE mode)
{
	return try_open(&(KeyspaceHandle){0}, name, role, right, mode);
}
