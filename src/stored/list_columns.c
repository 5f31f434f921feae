/*
 * list_columns.c
 *		Shows SQL which columns name which keyspaces.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "stored/key_columns.h"

static void
put_column(ReturnSetInfo *result, const KeyColumn *column, const char *name)
{
	const Keyspace *keyspace = keyspace_find(column->keyspace);
	KeyCheck check;
	bool has_check = key_check_read(column->constraint, &check);
	Datum values[] = {
		ObjectIdGetDatum(column->table),
		CStringGetTextDatum(name),
		CStringGetTextDatum(column->keyspace),
		BoolGetDatum(column->draws),
		ObjectIdGetDatum(column->named_by_default),
		CStringGetTextDatum(column->check == KEY_CHECK_ADOPTED ? "adopted"
															   : "attached"),
		ObjectIdGetDatum(column->constraint),
		CStringGetTextDatum(has_check ? check.settings : ""),
		BoolGetDatum(keyspace != NULL && key_column_owner_may_draw(column, keyspace)),
		BoolGetDatum(keyspace != NULL && keyspace->kind == KIND_ADOPTED)};
	bool nulls[lengthof(values)] = {[4] = !OidIsValid(column->named_by_default),
									[5] = !has_check,
									[6] = !has_check,
									[7] = !has_check,
									[8] = keyspace == NULL,
									[9] = keyspace == NULL};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/* Those of a table, or else of a keyspace, or else all. */
PG_FUNCTION_INFO_V1(skgen_key_columns);
Datum
skgen_key_columns(PG_FUNCTION_ARGS)
{
	List *columns;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (!PG_ARGISNULL(0))
		columns = key_columns_of_table(PG_GETARG_OID(0));
	else if (!PG_ARGISNULL(1))
		columns = key_columns_of_keyspace(TextDatumGetCString(PG_GETARG_DATUM(1)));
	else
		columns = key_columns_all();

	foreach (cell, columns)
	{
		const KeyColumn *column = lfirst(cell);
		const char *name = get_attname(column->table, column->number, true);

		if (name != NULL)
			put_column((ReturnSetInfo *) fcinfo->resultinfo, column, name);
	}
	PG_RETURN_VOID();
}
