/*
 * keyspace.c
 *		Finds keyspaces by name, through a per-backend cache.
 *
 * A keyspace exists if its declaration does, and that decides its rights.  Its
 * row decides the settings and the run.  With no row yet, as after a schema-only
 * dump, it is unused and has the settings that its declaration gives.
 *
 * An invalidation can come whenever a lock is taken, with callers still
 * holding cached keyspaces.  So it only outdates the entries, and their memory
 * is freed when the transaction ends.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_collation.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "arguments.h"
#include "catalog/declaration.h"
#include "catalog/keyspace.h"
#include "catalog/listeners.h"
#include "catalog/tables.h"
#include "relation_watch.h"

typedef struct CacheEntry
{
	Oid declaration;
	uint64 read_in; /* the catalog_version, or 0 once the declaration has changed */
	const Keyspace *keyspace;
} CacheEntry;

uint64 keyspace_generation = 1;

static MemoryContext cache_context;
static HTAB *cache;
static uint64 catalog_version = 1;
static bool cache_has_garbage;

/* By a hash of the name.  This spares most transactions two system cache look-ups. */
static CacheEntry *recently_found[64];
static CacheEntry **last_found = recently_found;

static void
on_relcache_invalidation(Datum arg, Oid relid)
{
	CacheEntry *entry;

	if (catalog_note_invalidation(relid))
		catalog_version++;
	else if (cache != NULL &&
			 (entry = hash_search(cache, &relid, HASH_FIND, NULL)) != NULL)
		entry->read_in = 0;
	else
		return;

	keyspace_generation++;
	cache_has_garbage = true;
}

static pg_attribute_hot void
on_transaction_event(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		return;

	keyspace_generation++;
	if (cache_has_garbage)
	{
		MemoryContextReset(cache_context);
		cache = NULL;
		memset(recently_found, 0, sizeof(recently_found));
		cache_has_garbage = false;
	}
}

void
keyspace_init(void)
{
	cache_context = AllocSetContextCreate(TopMemoryContext, "skgen keyspaces",
										  ALLOCSET_SMALL_SIZES);
	watch_relations(on_relcache_invalidation);
	RegisterXactCallback(on_transaction_event, NULL);
}

/* Both the row and the declaration, or NULL if the keyspace has just been dropped. */
static const Keyspace *
read_keyspace(const char *name, Oid declaration)
{
	Keyspace keyspace;

	if (!keyspace_read_row(name, &keyspace) &&
		!declaration_read(declaration, name, &keyspace))
		return NULL;

	keyspace.declaration = declaration;
	keyspace.owner = declaration_owner(declaration);
	if (!OidIsValid(keyspace.owner))
		return NULL;
	return memcpy(MemoryContextAlloc(cache_context, sizeof(keyspace)), &keyspace,
				  sizeof(keyspace));
}

static bool
is_current(const CacheEntry *entry)
{
	return entry->keyspace != NULL && entry->read_in == catalog_version;
}

static CacheEntry *
find_declared(const char *name, Oid declaration)
{
	CacheEntry *entry;
	bool found;

	if (cache == NULL)
	{
		HASHCTL options = {.keysize = sizeof(Oid),
						   .entrysize = sizeof(CacheEntry),
						   .hcxt = cache_context};

		cache = hash_create("skgen keyspaces", 8, &options,
							HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}

	entry = hash_search(cache, &declaration, HASH_ENTER, &found);
	if (!found || !is_current(entry))
	{
		/* Set before reading, so that an invalidation meanwhile is not lost. */
		entry->read_in = catalog_version;
		entry->keyspace = NULL;
		entry->keyspace = read_keyspace(name, declaration);
	}
	return entry;
}

static inline bool
is_current_for(const CacheEntry *entry, const char *name)
{
	return entry != NULL && is_current(entry) &&
		   strcmp(entry->keyspace->name, name) == 0;
}

static pg_noinline const Keyspace *
find_another(const char *name)
{
	uint32 hash = hash_bytes((const unsigned char *) name, (int) strlen(name));
	CacheEntry **recent = &recently_found[hash % lengthof(recently_found)];

	if (!is_current_for(*recent, name))
	{
		Oid declaration = declaration_find(name);

		if (!OidIsValid(declaration))
			return NULL;
		*recent = find_declared(name, declaration);
	}
	last_found = recent;
	return (*recent)->keyspace;
}

/* The keyspace of that name, or NULL.  Without a lock on it, it may be outdated. */
pg_attribute_hot const Keyspace *
keyspace_find(const char *name)
{
	return is_current_for(*last_found, name) ? (*last_found)->keyspace
											 : find_another(name);
}

static int
by_name(const ListCell *a, const ListCell *b)
{
	return strcmp(((Keyspace *) lfirst(a))->name, ((Keyspace *) lfirst(b))->name);
}

/* All keyspaces, in the order of their names. */
List *
keyspace_list(void)
{
	List *keyspaces = NIL;
	ListCell *cell;

	foreach (cell, declaration_list())
	{
		char *name = get_rel_name(lfirst_oid(cell));
		const Keyspace *keyspace = name != NULL ? keyspace_find(name) : NULL;

		if (keyspace != NULL && keyspace->declaration == lfirst_oid(cell))
			keyspaces = lappend(keyspaces, unconstify(Keyspace *, keyspace));
	}
	list_sort(keyspaces, by_name);
	return keyspaces;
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

	foreach (cell, keyspace_list())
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

	NOTIFY_LISTENERS(missing, name);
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

/* The keys of a partition, which must be in the keyspace. */
pg_attribute_hot KeyRange
keyspace_range(const Keyspace *keyspace, int64 partition)
{
	const Layout *layout = &keyspace->layout;
	KeyRange range;

	keyspace_require_keys(keyspace);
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

pg_attribute_hot void
keyspace_require_keys(const Keyspace *keyspace)
{
	if (keyspace->kind == KIND_SERIES)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("keyspace \"%s\" is a series", keyspace->name),
				errdetail("A series has scopes and numbers, not partitions and keys."),
				errhint("Take its numbers with skgen_number()."));
}

void
keyspace_require_series(const Keyspace *keyspace)
{
	if (keyspace->kind != KIND_SERIES)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("keyspace \"%s\" is not a series", keyspace->name),
				errhint("Create one with skgen_create_series()."));
}

void
keyspace_require_fixed(const Keyspace *keyspace, const char *purpose)
{
	keyspace_require_keys(keyspace);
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
