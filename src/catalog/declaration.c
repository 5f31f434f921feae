/*
 * declaration.c
 *		Finds, creates and drops the foreign tables that declare keyspaces.
 *
 * A declaration has the keyspace's name, no columns, and the settings as its
 * options.  It is no member of the extension, so PostgreSQL gives it an owner and
 * grants, ties those to roles, and puts it in schema dumps.  Tools that truncate
 * every table pass a foreign one by, and nothing can mistake it for a sequence.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/heap.h"
#include "catalog/indexing.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_foreign_table.h"
#include "catalog/pg_namespace.h"
#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "catalog/declaration.h"
#include "catalog/declared_settings.h"
#include "catalog/tables.h"

Oid
declaration_server(void)
{
	return get_foreign_server_oid(DECLARATION_SERVER, false);
}

/* The relation that has a keyspace's name, which need not be a declaration. */
Oid
declaration_find(const char *name)
{
	Oid schema = catalog_schema(DECLARATION_SCHEMA);
	Oid relid;

	if (strlen(name) >= NAMEDATALEN)
		return InvalidOid;
	relid = get_relname_relid(name, schema);
	if (OidIsValid(relid))
		return relid;

	/* It may have been created since this transaction last looked. */
	AcceptInvalidationMessages();
	return get_relname_relid(name, schema);
}

/* The OIDs of all declarations. */
List *
declaration_list(void)
{
	List *declarations = NIL;
	Relation rel;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	(void) catalog_schema(DECLARATION_SCHEMA);
	ScanKeyInit(&key, Anum_pg_foreign_table_ftserver, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(declaration_server()));

	rel = table_open(ForeignTableRelationId, AccessShareLock);
	scan = systable_beginscan(rel, InvalidOid, false, NULL, 1, &key);
	while ((row = systable_getnext(scan)) != NULL)
		declarations = lappend_oid(declarations,
								   ((Form_pg_foreign_table) GETSTRUCT(row))->ftrelid);
	systable_endscan(scan);
	table_close(rel, AccessShareLock);
	return declarations;
}

bool
declaration_is(Oid relid)
{
	return get_rel_relkind(relid) == RELKIND_FOREIGN_TABLE &&
		   get_rel_namespace(relid) == catalog_schema(DECLARATION_SCHEMA) &&
		   GetForeignTable(relid)->serverid == declaration_server();
}

/* InvalidOid if it has been dropped, or is some other kind of relation. */
Oid
declaration_owner(Oid declaration)
{
	HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(declaration));
	Oid owner = InvalidOid;

	if (HeapTupleIsValid(row))
	{
		Form_pg_class relation = (Form_pg_class) GETSTRUCT(row);

		if (relation->relkind == RELKIND_FOREIGN_TABLE)
			owner = relation->relowner;
		ReleaseSysCache(row);
	}
	return owner;
}

/* False if there is no such foreign table. */
static bool
read_options(Oid declaration, List **options)
{
	HeapTuple row = SearchSysCache1(FOREIGNTABLEREL, ObjectIdGetDatum(declaration));
	Datum array;
	bool isnull;

	if (!HeapTupleIsValid(row))
		return false;
	array =
		SysCacheGetAttr(FOREIGNTABLEREL, row, Anum_pg_foreign_table_ftoptions, &isnull);
	*options = isnull ? NIL : untransformRelOptions(array);
	ReleaseSysCache(row);
	return true;
}

/* The unused keyspace that it declares; false if it has been dropped. */
bool
declaration_read(Oid declaration, const char *name, Keyspace *keyspace)
{
	List *options;

	if (!read_options(declaration, &options))
		return false;
	*keyspace = settings_from_options(name, options);
	return true;
}

/* Bring the options into line with the settings.  The caller holds SettingsLock. */
void
declaration_write(const Keyspace *keyspace)
{
	List *options = settings_to_options(keyspace);
	int column = Anum_pg_foreign_table_ftoptions;
	List *present;
	Relation rel;
	HeapTuple row;
	Datum array;
	bool isnull = false;

	if (!read_options(keyspace->declaration, &present) || equal(options, present))
		return;

	array = transformGenericOptions(ForeignTableRelationId, PointerGetDatum(NULL),
									options, InvalidOid);
	rel = table_open(ForeignTableRelationId, RowExclusiveLock);
	row = SearchSysCacheCopy1(FOREIGNTABLEREL, ObjectIdGetDatum(keyspace->declaration));
	row = heap_modify_tuple_by_cols(row, RelationGetDescr(rel), 1, &column, &array,
									&isnull);
	CatalogTupleUpdate(rel, &row->t_self, row);
	table_close(rel, RowExclusiveLock);
	CommandCounterIncrement();
}

/* Is the name taken?  If that hangs on another transaction, "pending" is its id. */
static bool
name_is_taken(const char *name, Oid schema, TransactionId *pending)
{
	Relation rel = table_open(RelationRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SnapshotData dirty;
	SysScanDesc scan;
	bool taken;

	ScanKeyInit(&keys[0], Anum_pg_class_relname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum(name));
	ScanKeyInit(&keys[1], Anum_pg_class_relnamespace, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(schema));
	InitDirtySnapshot(dirty);
	scan = systable_beginscan(rel, ClassNameNspIndexId, true, &dirty, lengthof(keys),
							  keys);
	taken = systable_getnext(scan) != NULL;
	*pending = taken ? dirty.xmin : InvalidTransactionId;
	systable_endscan(scan);
	table_close(rel, AccessShareLock);
	return taken;
}

/* Unlike declaration_find(), this sees what no cache has heard of yet. */
bool
declaration_name_is_taken(const char *name)
{
	TransactionId pending;

	return name_is_taken(name, catalog_schema(DECLARATION_SCHEMA), &pending);
}

/*
 * Keep other creators out for a moment, if the name is free.  PostgreSQL would
 * let two go ahead, and fail the second with a unique violation.
 */
static bool
lock_free_name(const char *name, Oid schema)
{
	for (;;)
	{
		TransactionId creator;

		LockDatabaseObject(NamespaceRelationId, schema, 0, ExclusiveLock);
		if (!name_is_taken(name, schema, &creator))
			return true;
		UnlockDatabaseObject(NamespaceRelationId, schema, 0, ExclusiveLock);
		if (!TransactionIdIsValid(creator))
			return false;
		XactLockTableWait(creator, NULL, NULL, XLTW_None);
	}
}

/* Default privileges are for tables, and are not applied. */
static Oid
create_foreign_table(const Keyspace *keyspace, Oid schema)
{
	CreateForeignTableStmt *statement = makeNode(CreateForeignTableStmt);
	Oid relid = heap_create_with_catalog(
		keyspace->name, schema, InvalidOid, InvalidOid, InvalidOid, InvalidOid,
		keyspace->owner, InvalidOid, CreateTemplateTupleDesc(0), NIL,
		RELKIND_FOREIGN_TABLE, RELPERSISTENCE_PERMANENT, false, false, ONCOMMIT_NOOP,
		(Datum) 0, false, false, false, InvalidOid, NULL);

	statement->servername = DECLARATION_SERVER;
	statement->options = settings_to_options(keyspace);
	CreateForeignTable(statement, relid);
	CommandCounterIncrement();
	return relid;
}

/*
 * Create a declaration, and keep RangesLock on it.  InvalidOid if the name is
 * taken.  No right is checked.
 *
 * Recording the dependencies also locks the new row type, which no one else can
 * see.  Such locks are given back, so that a transaction needs one a keyspace.
 */
Oid
declaration_create(const Keyspace *keyspace)
{
	Oid schema = catalog_schema(DECLARATION_SCHEMA);
	ResourceOwner caller = CurrentResourceOwner;
	ResourceOwner passing;
	Oid relid = InvalidOid;

	shdepLockAndCheckObject(AuthIdRelationId, keyspace->owner);

	/* An error resets CurrentResourceOwner, and releases its children. */
	CurrentResourceOwner = passing = ResourceOwnerCreate(caller, "skgen declaration");
	if (lock_free_name(keyspace->name, schema))
		relid = create_foreign_table(keyspace, schema);
	CurrentResourceOwner = caller;

	if (OidIsValid(relid))
		LockRelationOid(relid, AccessExclusiveLock);
	ResourceOwnerRelease(passing, RESOURCE_RELEASE_BEFORE_LOCKS, false, false);
	ResourceOwnerRelease(passing, RESOURCE_RELEASE_LOCKS, false, false);
	ResourceOwnerRelease(passing, RESOURCE_RELEASE_AFTER_LOCKS, false, false);
	ResourceOwnerDelete(passing);
	return relid;
}

/* As the deletion is internal, no event trigger hears of it. */
void
declaration_drop(Oid declaration)
{
	ObjectAddress object;

	ObjectAddressSet(object, RelationRelationId, declaration);
	performDeletion(&object, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}
