/*
 * compat.h
 *		What differs between PostgreSQL 15 and 18.  No other file tests the
 *		server's version.
 */
#ifndef SKGEN_COMPAT_H
#define SKGEN_COMPAT_H

#include "executor/executor.h"
#include "utils/acl.h"
#include "utils/guc_tables.h"
#include "utils/lsyscache.h"

#if PG_VERSION_NUM < 150000
#error "skgen needs PostgreSQL 15 or later"
#endif

/* Changed in 16. */
#if PG_VERSION_NUM >= 160000
#include "catalog/pg_database.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "varatt.h"

#define pg_namespace_aclcheck(schema, role, mode)                                      \
	object_aclcheck(NamespaceRelationId, schema, role, mode)
#define pg_database_aclcheck(database, role, mode)                                     \
	object_aclcheck(DatabaseRelationId, database, role, mode)
#define pg_proc_aclcheck(function, role, mode)                                         \
	object_aclcheck(ProcedureRelationId, function, role, mode)
#define buffer_with_room(rel, size, map)                                               \
	RelationGetBufferForTuple(rel, size, InvalidBuffer, 0, NULL, map, NULL, 1)
#define update_heap_row(rel, old, version)                                             \
	simple_heap_update(rel, old, version, &(TU_UpdateIndexes){0})
#define guc_extra_alloc(size) guc_malloc(LOG, size)
#define find_setting(name) find_option(name, false, true, ERROR)
#define insert_index_entries(target, row, estate, speculative, conflict, arbiters)     \
	ExecInsertIndexTuples(target, row, estate, false, speculative, conflict, arbiters, \
						  false)
#else
#define RelFileLocator RelFileNode
#define RelFileLocatorEquals RelFileNodeEquals
#define rd_locator rd_node
#define rd_firstRelfilelocatorSubid rd_firstRelfilenodeSubid
#define buffer_with_room(rel, size, map)                                               \
	RelationGetBufferForTuple(rel, size, InvalidBuffer, 0, NULL, map, NULL)
#define update_heap_row simple_heap_update
#define guc_extra_alloc(size) malloc(size)
#define insert_index_entries(target, row, estate, speculative, conflict, arbiters)     \
	ExecInsertIndexTuples(target, row, estate, false, speculative, conflict, arbiters)

static inline struct config_generic *
find_setting(const char *name)
{
	for (int i = 0; i < GetNumConfigOptions(); i++)
		if (pg_strcasecmp(get_guc_variables()[i]->name, name) == 0)
			return get_guc_variables()[i];
	return NULL;
}

/*
 * Each new setting makes 15 sort all of them again, and our three would be a fifth
 * of a short connection's work.  The sort returns at once if the array is in order.
 * So define a setting under a name that comes last, then rename and move it.
 */
#define LAST_SETTING "~"

static inline const char *
provisional_name(const char *name)
{
	return find_setting(name) != NULL ? name : LAST_SETTING;
}

/* The order of guc_name_compare(), for a name in lower case. */
static inline bool
setting_comes_after(const char *other, const char *name)
{
	for (; *name != '\0' && (char) pg_ascii_tolower(*other) == *name; name++)
		other++;
	return (char) pg_ascii_tolower(*other) > *name;
}

static inline void
give_real_name(const char *name)
{
	struct config_generic **settings = get_guc_variables();
	int i = GetNumConfigOptions() - 1;
	struct config_generic *ours;

	while (i >= 0 && strcmp(settings[i]->name, LAST_SETTING) != 0)
		i--;
	if (i < 0)
		return;

	ours = settings[i];
	ours->name = name;
	for (; i > 0 && setting_comes_after(settings[i - 1]->name, name); i--)
		settings[i] = settings[i - 1];
	settings[i] = ours;
}

#define DefineCustomIntVariable(name, ...)                                             \
	(DefineCustomIntVariable(provisional_name(name), __VA_ARGS__), give_real_name(name))
#define DefineCustomStringVariable(name, ...)                                          \
	(DefineCustomStringVariable(provisional_name(name), __VA_ARGS__),                  \
	 give_real_name(name))
#endif

/* Changed in 17. */
#if PG_VERSION_NUM >= 170000
#include "storage/dsm_registry.h"

#define DSHASH_BYTEWISE_KEYS                                                           \
	.compare_function = dshash_memcmp, .hash_function = dshash_memhash,                \
	.copy_function = dshash_memcpy
#else
#include "storage/lwlock.h"
#include "storage/shmem.h"

#define DSHASH_BYTEWISE_KEYS                                                           \
	.compare_function = dshash_memcmp, .hash_function = dshash_memhash
#define index_insert_cleanup(index, info) ((void) 0)

/* The main segment has room to spare for a small structure. */
static inline void *
GetNamedDSMSegment(const char *name, size_t size, void (*init)(void *), bool *found)
{
	void *memory;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	memory = ShmemInitStruct(name, size, found);
	if (!*found)
		init(memory);
	LWLockRelease(AddinShmemInitLock);
	return memory;
}
#endif

/* Changed in 18. */
#if PG_VERSION_NUM >= 180000
#include "access/genam.h"

#define NEVER_RETURNS pg_noreturn
#define constraint_is_enforced(form) ((form)->conenforced)
#define check_is_enforced(check) ((check)->ccenforced)
#define expand_virtual_columns(node, rel) expand_generated_columns_in_expr(node, rel, 1)
#define primary_key_index(rel) RelationGetPrimaryKeyIndex(rel, false)
#define index_beginscan(table, index, snapshot, keys, orderbys)                        \
	index_beginscan(table, index, snapshot, NULL, keys, orderbys)
#define check_index_constraints(target, row, estate, conflict, arbiters)               \
	ExecCheckIndexConstraints(target, row, estate, conflict, &(ItemPointerData){0},    \
							  arbiters)
#else
#define NEVER_RETURNS pg_attribute_noreturn()
#define constraint_is_enforced(form) true
#define check_is_enforced(check) true
#define expand_virtual_columns(node, rel) (node)
#define ri_CheckConstraintExprs ri_ConstraintExprs
#define primary_key_index(rel) RelationGetPrimaryKeyIndex(rel)
#define check_index_constraints ExecCheckIndexConstraints
#endif

/* Changed in 17, and again in 18. */
#if PG_VERSION_NUM >= 180000
#define plain_foreign_path(root, rel, cost)                                            \
	create_foreignscan_path(root, rel, NULL, (rel)->rows, 0, 0, cost, NIL,             \
							(rel)->lateral_relids, NULL, NIL, NIL)
#elif PG_VERSION_NUM >= 170000
#define plain_foreign_path(root, rel, cost)                                            \
	create_foreignscan_path(root, rel, NULL, (rel)->rows, 0, cost, NIL,                \
							(rel)->lateral_relids, NULL, NIL, NIL)
#else
#define plain_foreign_path(root, rel, cost)                                            \
	create_foreignscan_path(root, rel, NULL, (rel)->rows, 0, cost, NIL,                \
							(rel)->lateral_relids, NULL, NIL)
#endif

/* The executor's own check, hooks included, of ACL_SELECT or ACL_INSERT. */
static inline void
require_column_privileges(Oid table, AclMode mode, Bitmapset *columns)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
#if PG_VERSION_NUM >= 160000
	RTEPermissionInfo *needs = makeNode(RTEPermissionInfo);
#else
	RangeTblEntry *needs = entry;
#endif

	entry->rtekind = RTE_RELATION;
	entry->relid = needs->relid = table;
	entry->relkind = get_rel_relkind(table);
	needs->requiredPerms = mode;
	needs->selectedCols = mode == ACL_SELECT ? columns : NULL;
	needs->insertedCols = mode == ACL_INSERT ? columns : NULL;

#if PG_VERSION_NUM >= 160000
	entry->perminfoindex = 1;
	ExecCheckPermissions(list_make1(entry), list_make1(needs), true);
#else
	ExecCheckRTPerms(list_make1(entry), true);
#endif
}

#endif /* SKGEN_COMPAT_H */
