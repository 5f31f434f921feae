/*
 * keyspace.c
 *		Finds and locks keyspaces by name, through a per-backend cache.
 *
 * An invalidation can come whenever a lock is taken, with callers still
 * holding cached keyspaces.  So it only outdates the entries, and their memory
 * is freed when the transaction ends.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_collation.h"
#include "common/hashfn.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "arguments.h"
#include "catalog/keyspace.h"
#include "catalog/tables.h"

typedef struct CacheEntry
{
	char name[NAMEDATALEN];
	uint64 invalidations; /* as of the reading */
	const Keyspace *keyspace;
} CacheEntry;

uint64 keyspace_generation = 1;

static MemoryContext cache_context;
static HTAB *cache;
static uint64 invalidations; /* since the cache was last emptied */

static void
on_relcache_invalidation(Datum arg, Oid relid)
{
	if (catalog_note_invalidation(relid))
	{
		invalidations++;
		keyspace_generation++;
	}
}

static void
on_transaction_event(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		return;

	keyspace_generation++;
	if (invalidations > 0)
	{
		MemoryContextReset(cache_context);
		cache = NULL;
		invalidations = 0;
	}
}

void
keyspace_init(void)
{
	cache_context = AllocSetContextCreate(TopMemoryContext, "skgen keyspaces",
										  ALLOCSET_SMALL_SIZES);
	CacheRegisterRelcacheCallback(on_relcache_invalidation, (Datum) 0);
	RegisterXactCallback(on_transaction_event, NULL);
}

/* Copy a keyspace into the cache's memory. */
static const Keyspace *
retain(const Keyspace *keyspace)
{
	MemoryContext caller = MemoryContextSwitchTo(cache_context);
	Keyspace *copy = palloc(sizeof(Keyspace));
	ListCell *cell;

	*copy = *keyspace;
	copy->owner = pstrdup(keyspace->owner);
	copy->grantees = NIL;
	foreach (cell, keyspace->grantees)
		copy->grantees = lappend(copy->grantees, pstrdup(lfirst(cell)));
	MemoryContextSwitchTo(caller);
	return copy;
}

/* The keyspace of that name, or NULL.  Without a lock on it, it may be outdated. */
const Keyspace *
keyspace_find(const char *name)
{
	uint64 before_reading = invalidations;
	const Keyspace *keyspace;
	CacheEntry *entry;
	List *found;

	if (strlen(name) >= NAMEDATALEN)
		return NULL;

	if (cache == NULL)
	{
		HASHCTL options = {.keysize = NAMEDATALEN,
						   .entrysize = sizeof(CacheEntry),
						   .hcxt = cache_context};

		cache = hash_create("skgen keyspaces", 8, &options,
							HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
	}

	entry = hash_search(cache, name, HASH_FIND, NULL);
	if (entry != NULL && entry->invalidations == invalidations)
		return entry->keyspace;

	found = keyspace_read(name);
	if (found == NIL)
		return NULL;

	keyspace = retain(linitial(found));
	entry = hash_search(cache, name, HASH_ENTER, NULL);
	entry->invalidations = before_reading;
	entry->keyspace = keyspace;
	return keyspace;
}

/* A name without what people get wrong: case, spaces and quotes. */
static char *
loosely(const char *name)
{
	char *folded = str_tolower(name, strlen(name), DEFAULT_COLLATION_OID);
	char *end = folded;

	for (const char *c = folded; *c != '\0'; c++)
		if (strchr(" \t\r\n\"'", *c) == NULL)
			*end++ = *c;
	*end = '\0';
	return folded;
}

static const char *
near_miss(const char *name)
{
	const char *wanted = loosely(name);
	ListCell *cell;

	foreach (cell, keyspace_read(NULL))
	{
		const Keyspace *candidate = lfirst(cell);

		if (strcmp(loosely(candidate->name), wanted) == 0)
			return candidate->name;
	}
	return NULL;
}

void
keyspace_report_missing(const char *name)
{
	const char *meant = near_miss(name);

	ereport(
		ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
		errmsg("keyspace \"%s\" does not exist", name),
		meant != NULL
			? errhint("Perhaps you meant the keyspace \"%s\". Names are exact text.",
					  meant)
			: errhint(
				  "Create it with skgen_create(). If tables hold its keys already, as in a partial copy of a database, then move it past them with skgen_sync()."));
}

/* Like keyspace_find(), but the keyspace must exist. */
const Keyspace *
keyspace_get(const char *name)
{
	const Keyspace *keyspace = keyspace_find(name);

	if (keyspace == NULL)
		keyspace_report_missing(name);
	return keyspace;
}

/*
 * Lock a name, whether or not a keyspace has it, and accept invalidations.
 *
 * A DrawLock outlasts the subtransaction that takes it, as the keys do.  It
 * comes with a lock on the offsets table, so that TRUNCATE and DROP EXTENSION
 * cannot take away an offset that an open transaction relies on.
 */
void
keyspace_lock(const char *name, LOCKMODE mode)
{
	uint64 hash =
		hash_bytes_extended((const unsigned char *) name, (int) strlen(name), 0);
	Oid offsets = catalog_relid(CATALOG_OFFSETS);
	ResourceOwner caller = CurrentResourceOwner;

	/* An error resets CurrentResourceOwner. */
	if (mode == DrawLock)
		CurrentResourceOwner = TopTransactionResourceOwner;
	LockRelationOid(offsets, AccessShareLock);
	LockDatabaseObject(offsets, (Oid) hash, (uint16) (hash >> 32), mode);
	CurrentResourceOwner = caller;
}

/* The keys of a partition, which must be in the keyspace. */
KeyRange
keyspace_range(const Keyspace *keyspace, int64 partition)
{
	const Layout *layout = &keyspace->layout;
	KeyRange range;

	if (!layout_range(layout, partition, &range))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("partition %lld is outside keyspace \"%s\"",
					   (long long) partition, keyspace->name),
				errdetail("Its partitions are %lld to %lld.",
						  (long long) layout->first_partition,
						  (long long) layout_last_partition(layout)),
				partition > layout->first_partition && layout_is_fixed(layout)
					? errhint("Use one of those, or add partitions with skgen_alter().")
					: errhint("Use one of those."));
	return range;
}

void
keyspace_require_fixed(const Keyspace *keyspace, const char *purpose)
{
	if (!layout_is_fixed(&keyspace->layout))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot use open keyspace \"%s\" for %s", keyspace->name, purpose),
			errdetail("An open keyspace has no set number of partitions."),
			errhint(
				"Create a fixed keyspace, by giving partitions to skgen_create()."));
}

/* Every function that takes a keyspace takes it first. */
char *
keyspace_name_arg(FunctionCallInfo fcinfo)
{
	return TextDatumGetCString(required_arg(fcinfo, 0, "keyspace"));
}
