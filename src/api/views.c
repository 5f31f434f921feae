/*
 * views.c
 *		The functions behind skgen_keyspaces, skgen_runs and skgen_ddl().
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"
#include "utils/tuplestore.h"

#include "catalog/history.h"
#include "catalog/rights.h"
#include "draw/progress.h"

PG_FUNCTION_INFO_V1(skgen_list_keyspaces);
PG_FUNCTION_INFO_V1(skgen_list_runs);

static void
emit(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;

	tuplestore_putvalues(set->setResult, set->setDesc, values, nulls);
}

/* The catalog's columns, then the largest key so far, and what PostgreSQL knows. */
Datum
skgen_list_keyspaces(PG_FUNCTION_ARGS)
{
	enum
	{
		COL_LAST_OFFSET = KEYSPACE_COLUMNS,
		COL_OWNED,
		COL_DECLARATION,
		COLUMNS
	};
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, rights_visible_keyspaces(NULL))
	{
		const Keyspace *keyspace = lfirst(cell);
		EndedRun run = progress_of_run(keyspace);
		Datum values[COLUMNS];
		bool nulls[COLUMNS] = {0};

		keyspace_to_values(keyspace, values, nulls);
		nulls[COL_LAST_OFFSET] =
			!run.has_keys && !history_last_offset(keyspace, &run.last_offset);
		values[COL_LAST_OFFSET] = Int64GetDatum(run.last_offset);
		values[COL_OWNED] = BoolGetDatum(rights_held(keyspace, GetUserId(), RIGHT_OWN));
		values[COL_DECLARATION] = ObjectIdGetDatum(keyspace->declaration);
		emit(fcinfo, values, nulls);
	}
	return (Datum) 0;
}

static void
emit_run(FunctionCallInfo fcinfo, const Keyspace *keyspace, const EndedRun *run)
{
	Datum values[] = {CStringGetTextDatum(keyspace->name), Int64GetDatum(run->run),
					  TimestampTzGetDatum(run->started_at),
					  Int64GetDatum(run->starting_value),
					  Int64GetDatum(run->last_offset)};
	bool nulls[] = {false, false, false, false, !run->has_keys};

	emit(fcinfo, values, nulls);
}

Datum
skgen_list_runs(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, rights_visible_keyspaces(NULL))
	{
		const Keyspace *keyspace = lfirst(cell);
		List *ended = history_list(keyspace);
		EndedRun current = progress_of_run(keyspace);

		if (keyspace->kind == KIND_SERIES)
			continue;
		for (int i = list_length(ended) - 1; i >= 0; i--)
			emit_run(fcinfo, keyspace, list_nth(ended, i));
		emit_run(fcinfo, keyspace, &current);
	}
	return (Datum) 0;
}
