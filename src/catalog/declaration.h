/*
 * declaration.h
 *		The foreign table by which PostgreSQL knows a keyspace.
 */
#ifndef SKGEN_DECLARATION_H
#define SKGEN_DECLARATION_H

#include "catalog/namespace.h"
#include "nodes/pg_list.h"
#include "utils/guc.h"

#include "catalog/settings.h"

#define DECLARATION_SCHEMA "skgen_keyspace"
#define DECLARATION_SERVER "skgen"

extern Oid declaration_server(void);
extern Oid declaration_find(const char *name);
extern bool declaration_name_is_taken(const char *name);
extern List *declaration_list(void);
extern bool declaration_is(Oid relid);
extern Oid declaration_owner(Oid declaration);

extern bool declaration_read(Oid declaration, const char *name, Keyspace *keyspace);
extern void declaration_write(const Keyspace *keyspace);
extern Oid declaration_create(const Keyspace *keyspace);
extern void declaration_drop(Oid declaration);

/* Every script of pg_dump's turns this setting off, and little else does. */
static inline bool
is_restoring(void)
{
	return !check_function_bodies;
}

/* Tools that write migrations turn it off too, but do not empty the search path. */
static inline bool
is_running_dump(void)
{
	return is_restoring() && namespace_search_path[0] == '\0';
}

#endif /* SKGEN_DECLARATION_H */
