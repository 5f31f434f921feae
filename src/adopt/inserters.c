/*
 * inserters.c
 *		Whoever may insert into an adopted column may draw its keys.
 *
 * That lets them draw one key at a time, as a default does, and read the horizon
 * and consume.  It does not let them move the keyspace.
 */
#include "postgres.h"

#include "storage/lmgr.h"

#include "adopt/inserters.h"
#include "adopt/inserts.h"
#include "stored/key_columns.h"

static bool
is_adopted_into(const KeyColumn *column, const Keyspace *keyspace)
{
	return column->check == KEY_CHECK_ADOPTED &&
		   strcmp(column->keyspace, keyspace->name) == 0 &&
		   key_column_owner_may_draw(column, keyspace);
}

/* The usual case, which needs no search through the database, and covers views. */
static bool
is_inserting(const Keyspace *keyspace)
{
	List *tables = inserts_target_tables();
	ListCell *table;

	foreach (table, tables)
	{
		List *columns = key_columns_of_table(lfirst_oid(table));
		ListCell *cell;

		foreach (cell, columns)
			if (is_adopted_into(lfirst(cell), keyspace))
				return true;
	}
	return false;
}

static bool
may_insert_into(const KeyColumn *column)
{
	bool is_missing = false;

	return pg_class_aclcheck_ext(column->table, GetUserId(), ACL_INSERT, &is_missing) ==
			   ACLCHECK_OK ||
		   pg_attribute_aclcheck_all(column->table, GetUserId(), ACL_INSERT,
									 ACLMASK_ANY) == ACLCHECK_OK;
}

/* For SET id = DEFAULT, by a role that could store any key anyway. */
static bool
is_updating(const KeyColumn *column)
{
	bool is_missing = false;

	return CheckRelationOidLockedByMe(column->table, RowExclusiveLock, false) &&
		   (pg_class_aclcheck_ext(column->table, GetUserId(), ACL_UPDATE,
								  &is_missing) == ACLCHECK_OK ||
			pg_attribute_aclcheck_ext(column->table, column->number, GetUserId(),
									  ACL_UPDATE, &is_missing) == ACLCHECK_OK);
}

static bool
any_adopted_column(const Keyspace *keyspace, bool (*test)(const KeyColumn *column))
{
	List *columns = key_columns_of_keyspace(keyspace->name);
	ListCell *cell;

	foreach (cell, columns)
		if (is_adopted_into(lfirst(cell), keyspace) && test(lfirst(cell)))
			return true;
	return false;
}

/* The role as which the current user, who may be just an inserter, opens a keyspace. */
Oid
inserters_role(const char *name, Right right)
{
	const Keyspace *keyspace = keyspace_find(name);

	return keyspace != NULL && !rights_held(keyspace, GetUserId(), right) &&
				   any_adopted_column(keyspace, may_insert_into)
			   ? SKGEN_ITSELF
			   : GetUserId();
}

/* Like draw_open() for the current user, who may be just an inserter. */
pg_attribute_hot void
inserters_open(DrawState *draw, const char *name)
{
	uint64 generation;

	/* As in handle_open(), the rights must be those as of getting the lock. */
	do
	{
		const Keyspace *keyspace;

		generation = keyspace_generation;
		keyspace = keyspace_find(name);
		if (keyspace == NULL ||
			!(rights_held(keyspace, GetUserId(), RIGHT_DRAW) ||
			  is_inserting(keyspace) || any_adopted_column(keyspace, may_insert_into) ||
			  any_adopted_column(keyspace, is_updating)))
		{
			draw_open(draw, name, GetUserId());
			return;
		}
		draw_open(draw, name, SKGEN_ITSELF);
	} while (generation != keyspace_generation);
	draw->handle.role = GetUserId();
}
