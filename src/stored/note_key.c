/*
 * note_key.c
 *		The function in a key check, which sees each key that is being stored.
 *
 * It always returns true.  Anyone can call it, so it believes only what cannot be
 * forged: two columns of one row, of which one is tableoid, where that table has a
 * key check for the keyspace and its owner may draw.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "catalog/system_rows.h"
#include "citus/citus.h"
#include "columns/defaults.h"
#include "stored/far_keys.h"
#include "stored/note_key.h"
#include "stored/quick_checks.h"

/* Such a role draws its keys, and could store any key there, so its own copy counts. */
static bool
may_insert_into_adopted(const Keyspace *keyspace, Oid role)
{
	List *columns = key_columns_of_keyspace(keyspace->name);
	ListCell *cell;

	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);
		bool is_missing = false;

		if (column->check == KEY_CHECK_ADOPTED &&
			key_column_owner_may_draw(column, keyspace) &&
			pg_class_aclcheck_ext(column->table, role, ACL_INSERT, &is_missing) ==
				ACLCHECK_OK)
			return true;
	}
	return false;
}

/*
 * Logical replication does not set tableoid.  There any column will do that has
 * such a check, if the worker's role may write to its table.
 */
static bool
is_vouched_for(const KeyColumn *noted, const Keyspace *keyspace)
{
	List *columns;
	ListCell *cell;

	if (!OidIsValid(noted->table) && rights_held(keyspace, GetUserId(), RIGHT_DRAW))
		return true;

	columns = OidIsValid(noted->table) ? key_columns_of_table(noted->table)
									   : key_columns_of_keyspace(keyspace->name);
	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);

		if (column->check != KEY_CHECK_NONE && column->number == noted->number &&
			strcmp(column->keyspace, keyspace->name) == 0 &&
			(key_column_owner_may_draw(column, keyspace) ||
			 may_insert_into_adopted(keyspace, table_owner_if_exists(column->table))) &&
			(OidIsValid(noted->table) ||
			 pg_class_aclcheck(column->table, GetUserId(), ACL_INSERT | ACL_UPDATE) ==
				 ACLCHECK_OK))
			return true;
	}
	return false;
}

/* A keyspace that is missing passes the stored keys when it is created. */
static void
open_site(NoteSite *site, Oid table)
{
	const Keyspace *keyspace = keyspace_find(site->column.keyspace);

	site->generation = 0;
	site->column.table = table;
	site->claim = NULL;
	site->counts = keyspace != NULL && keyspace->kind != KIND_SERIES && !XactReadOnly &&
				   !IsInParallelMode() && is_vouched_for(&site->column, keyspace);
	if (site->counts)
		draw_open(&site->draw, site->column.keyspace, SKGEN_ITSELF);
	site->generation =
		site->counts ? site->draw.handle.generation : keyspace_generation;
}

/* The claim on the key's partition, or NULL if it is in none. */
static Claim *
claim_for(NoteSite *site, int64 key)
{
	Claim *claim = site->claim;
	int64 partition;

	if (claim != NULL && key >= claim->range.first_key &&
		key <= range_last_key(claim->range))
		return claim;
	if (!layout_locate(&site->draw.handle.keyspace->layout, key, &partition))
		return NULL;
	site->is_remote = citus_partition_is_remote(site->draw.handle.keyspace, partition);
	return site->claim = draw_take_claim(&site->draw, partition);
}

void
note_key(NoteSite *site, Oid table, int64 key)
{
	Claim *claim;
	int64 nth;
	int64 used;

	/* Most statements store only what they draw, and need no look-up. */
	if (draw_last.keyspace != NULL && key == draw_last.key &&
		strcmp(draw_last.keyspace->name, site->column.keyspace) == 0)
	{
		site->drawn_from = draw_last.keyspace;
		return;
	}

	if (site->generation != keyspace_generation || site->column.table != table)
		open_site(site, table);
	claim = site->counts ? claim_for(site, key) : NULL;
	if (claim == NULL)
		return;

	/* The counter is past it, and an offset commits with this transaction or has. */
	nth = key - claim->range.first_key + 1;
	used = counter_used(claim->counter);
	if (site->is_remote
			? citus_key_is_settled(site->draw.handle.keyspace, claim->partition, key)
			: nth <= claim->needed ||
				  nth <= Min(used, counter_committed(claim->counter)))
		return;

	/*
	 * The reserved keys are at most a block, and others may draw them at any time.
	 * Another node is told only of a statement's highest key.
	 */
	if (!site->is_remote &&
		(nth - 1 <= used || nth <= counter_reserved(claim->counter)))
		draw_stored_key(&site->draw, claim, nth);
	else if (!is_stray(tail_of(claim->range, type_ceiling(site->column.type)), nth,
					   used))
	{
		if (!site->has_far_keys)
			far_keys_wait_for(site->statement);
		site->has_far_keys = true;
		far_keys_note(&site->draw, claim, &site->column, nth);
	}
}

/* Its column has no type if the call is not that of a key check. */
static pg_noinline NoteSite *
make_site(FmgrInfo *function, Oid table)
{
	NoteSite *site = MemoryContextAllocZero(function->fn_mcxt, sizeof(NoteSite));
	const FuncExpr *call = (FuncExpr *) function->fn_expr;
	const char *name;

	site->statement = function->fn_mcxt;
	site->column.number = key_check_column(call);
	name =
		site->column.number != InvalidAttrNumber ? literal_first_argument(call) : NULL;
	if (name != NULL && strlen(name) < NAMEDATALEN)
	{
		Oid type = getBaseType(exprType(lsecond(call->args)));

		site->column.type = type_holds_keys(type) ? type : InvalidOid;
		strlcpy(site->column.keyspace, name, NAMEDATALEN);
	}
	if (OidIsValid(site->column.type))
		quick_checks_take_over(site, function->fn_expr, table);
	return function->fn_extra = site;
}

/* (keyspace, key, tableoid), and perhaps settings. */
PG_FUNCTION_INFO_V1(skgen_note_key);
Datum
skgen_note_key(PG_FUNCTION_ARGS)
{
	NoteSite *site = fcinfo->flinfo->fn_extra;

	if (unlikely(site == NULL))
		site = make_site(fcinfo->flinfo, PG_GETARG_OID(2));
	if (likely(OidIsValid(site->column.type)))
		note_value(site, PG_GETARG_OID(2), PG_GETARG_DATUM(1));
	PG_RETURN_BOOL(true);
}
