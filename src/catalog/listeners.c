/*
 * listeners.c
 *		Lets the features follow keyspaces, without the lower layers naming them.
 */
#include "postgres.h"

#include "catalog/listeners.h"

#define MAX_LISTENERS 16

const KeyspaceListener *keyspace_listeners[MAX_LISTENERS + 1];

/* Call while the library is being loaded.  The listener must stay in memory. */
void
keyspace_listen(const KeyspaceListener *listener)
{
	static int count;

	if (count == MAX_LISTENERS)
		elog(ERROR, "too many keyspace listeners");
	keyspace_listeners[count++] = listener;
}
