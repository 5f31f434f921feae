/*
 * key_columns.h
 *		Which columns name which keyspaces.
 */
#ifndef SKGEN_KEY_COLUMNS_H
#define SKGEN_KEY_COLUMNS_H

#include "catalog/keyspace.h"
#include "stored/key_check.h"

/* A column whose default or key check names a keyspace. */
typedef struct KeyColumn
{
	Oid table;
	AttrNumber number;
	char keyspace[NAMEDATALEN];
	Oid type; /* under any domains */

	Oid named_by_default; /* the row of pg_attrdef, or InvalidOid */
	bool draws;			  /* its own or its domain's default is skgen_next(keyspace) */
	KeyCheckKind check;
	Oid constraint; /* if it has a check */
	char constraint_name[NAMEDATALEN];
} KeyColumn;

/* Otherwise its default only mentions the keyspace. */
static inline bool
key_column_holds_keys(const KeyColumn *column)
{
	return column->draws || column->check != KEY_CHECK_NONE;
}

/* These return copies, and lock no table. */
extern List *key_columns_of_table(Oid table);
extern List *key_columns_of_keyspace(const char *keyspace);
extern List *key_columns_all(void);
extern List *key_columns_to_probe(const Keyspace *keyspace);

extern bool key_columns_exist(const char *keyspace);
extern List *keyspaces_named_by_default(Oid default_id);
extern List *dependents_of(Oid catalog, Oid object);
extern List *tables_using_domain(Oid domain);
extern List *table_parents(Oid table);
extern bool key_column_owner_may_draw(const KeyColumn *column,
									  const Keyspace *keyspace);

#endif /* SKGEN_KEY_COLUMNS_H */
