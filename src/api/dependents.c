/*
 * dependents.c
 *		Keeps a keyspace that is in use from being dropped.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "api/dependents.h"
#include "catalog/tables.h"

void
dependents_refuse_drop(const char *keyspace)
{
	Oid type = TEXTOID;
	Datum name = CStringGetTextDatum(keyspace);
	const char *users;

	SPI_connect();
	PushActiveSnapshot(GetLatestSnapshot());
	SPI_execute_with_args("SELECT pg_catalog.string_agg(u, E'\\n' ORDER BY u)"
						  " FROM " CATALOG_SCHEMA ".users_of($1) AS u",
						  1, &type, &name, NULL, true, 0);
	PopActiveSnapshot();

	users = SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1);
	if (users != NULL)
		ereport(
			ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
			errmsg("cannot drop keyspace \"%s\" because other objects depend on it",
				   keyspace),
			errdetail_internal("%s", users),
			errhint("Drop those defaults, or use skgen_release() or skgen_detach()."));
	SPI_finish();
}
