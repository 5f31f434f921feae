/*
 * relation_watch.c
 *		One relcache callback for the whole library.
 *
 * A backend has room for ten, and ends with a FATAL error at the eleventh.
 * PostgreSQL itself takes three or more, and Citus five.
 */
#include "postgres.h"

#include "relation_watch.h"

static RelcacheCallbackFunction watchers[16];
static int nwatchers;

static void
tell_watchers(Datum arg, Oid relation)
{
	for (int i = 0; i < nwatchers; i++)
		watchers[i](arg, relation);
}

void
watch_relations(RelcacheCallbackFunction watcher)
{
	if (nwatchers == lengthof(watchers))
		elog(ERROR, "too many watchers of relations");
	if (nwatchers == 0)
		CacheRegisterRelcacheCallback(tell_watchers, (Datum) 0);
	watchers[nwatchers++] = watcher;
}
