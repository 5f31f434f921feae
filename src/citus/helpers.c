/*
 * helpers.c
 *		Calls the functions of sql/88_citus.sql, which read Citus's metadata and
 *		write its DDL.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_namespace.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "catalog/system_rows.h"
#include "citus/helpers.h"
#include "draw/node.h"

/* Citus's owner, as whom its nodes connect to one another for their own work. */
Oid
helper_superuser(void)
{
	if (this_node().role == NODE_WITHOUT_CITUS)
		return BOOTSTRAP_SUPERUSERID;
	return table_owner(get_relname_relid("pg_dist_node", PG_CATALOG_NAMESPACE));
}

/* Change a setting until the caller's GUC nest level ends. */
void
helper_set(const char *setting, const char *value)
{
	(void) set_config_option(setting, value, PGC_SUSET, PGC_S_SESSION, GUC_ACTION_SAVE,
							 true, 0, false);
}

/*
 * Make a call, such as "f(1)", of a function in skgen_catalog, as that role.
 * Returns its result as text, or NULL.  This also works in a commit callback,
 * and for a STABLE function in the leader of a parallel plan.
 */
char *
helper_call(Oid role, const char *format, ...)
{
	MemoryContext caller = CurrentMemoryContext;
	bool read_only = IsInParallelMode();
	StringInfoData query;
	char *result;
	Oid user;
	int security_context;
	int nest_level;
	int needed = 0;

	initStringInfo(&query);
	appendStringInfoString(&query, "SELECT skgen_catalog.");
	do
	{
		va_list arguments;

		enlargeStringInfo(&query, needed);
		va_start(arguments, format);
		needed = appendStringInfoVA(&query, format, arguments);
		va_end(arguments);
	} while (needed > 0);

	/* An error undoes all of this with the (sub)transaction. */
	GetUserIdAndSecContext(&user, &security_context);
	SetUserIdAndSecContext(role, security_context | SECURITY_LOCAL_USERID_CHANGE);
	nest_level = NewGUCNestLevel();
	helper_set("search_path", "pg_catalog, pg_temp");
	PushActiveSnapshot(read_only ? GetActiveSnapshot() : GetTransactionSnapshot());
	SPI_connect();

	if (SPI_execute(query.data, read_only, 0) != SPI_OK_SELECT || SPI_processed != 1)
		elog(ERROR, "unexpected result of %s", query.data);
	result = SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1);
	if (result != NULL)
		result = MemoryContextStrdup(caller, result);

	SPI_finish();
	PopActiveSnapshot();
	AtEOXact_GUC(true, nest_level);
	SetUserIdAndSecContext(user, security_context);
	pfree(query.data);
	return result;
}
