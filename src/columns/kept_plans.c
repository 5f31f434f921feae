/*
 * kept_plans.c
 *		Plans that outlive a statement, so that single-row work need not plan anew.
 *
 * None is ever freed, since an outer statement may still hold it.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "columns/kept_plans.h"

typedef struct KeptPlan
{
	char *identity; /* the statement, its options and its parameters' types */
	SPIPlanPtr plan;
} KeptPlan;

static HTAB *kept_plans;

static uint32
hash_identity(const void *key, Size size)
{
	const char *identity = *(char *const *) key;

	return hash_bytes((const unsigned char *) identity, strlen(identity));
}

static int
compare_identities(const void *left, const void *right, Size size)
{
	return strcmp(*(char *const *) left, *(char *const *) right);
}

SPIPlanPtr
kept_plan(const char *statement, int nparameters, Oid *types)
{
	return kept_plan_with(statement, nparameters, types, CURSOR_OPT_GENERIC_PLAN);
}

SPIPlanPtr
kept_plan_with(const char *statement, int nparameters, Oid *types, int cursor_options)
{
	StringInfoData identity;
	KeptPlan *kept;
	SPIPlanPtr plan;
	char *copy;

	if (kept_plans == NULL)
	{
		HASHCTL options = {.keysize = sizeof(char *),
						   .entrysize = sizeof(KeptPlan),
						   .hash = hash_identity,
						   .match = compare_identities};

		kept_plans = hash_create("skgen plans", 16, &options,
								 HASH_ELEM | HASH_FUNCTION | HASH_COMPARE);
	}

	initStringInfo(&identity);
	appendStringInfo(&identity, "%s %d", statement, cursor_options);
	for (int i = 0; i < nparameters; i++)
		appendStringInfo(&identity, " %u", types[i]);
	kept = hash_search(kept_plans, &identity.data, HASH_FIND, NULL);
	if (kept != NULL)
		return kept->plan;

	SPI_connect();
	plan = SPI_prepare_cursor(statement, nparameters, types, cursor_options);
	if (plan == NULL || SPI_keepplan(plan) != 0)
		elog(ERROR, "could not prepare \"%s\"", statement);
	SPI_finish();

	copy = MemoryContextStrdup(TopMemoryContext, identity.data);
	kept = hash_search(kept_plans, &copy, HASH_ENTER, NULL);
	kept->plan = plan;
	return plan;
}
