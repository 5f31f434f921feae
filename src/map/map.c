/*
 * map.c
 *		skgen_map: the key of the row with a natural key, inserted if need be.
 *
 * Each call site keeps a Mapper, which picks the fastest way that does all that
 * a statement would:
 *
 *								finds with		inserts with
 *		a plain table			map_probe.c		map_insert.c
 *		partitions or rules		map_probe.c		map_sql.c
 *		row security			map_sql.c		map_sql.c
 *		rows kept elsewhere		map_sql.c		map_sql.c
 *
 * A Mapper holds locks, and what it has learnt from the system catalogs, but no
 * rows.  It is thrown away when either may have been lost.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "arguments.h"
#include "compat.h"
#include "map/map_arguments.h"
#include "map/map_insert.h"
#include "map/map_sql.h"
#include "relation_watch.h"

/* How often a statement may give way to a row that we then cannot find. */
#define MAX_YIELDS 3

typedef struct Mapper
{
	/* What it was made for. */
	uint64 generation; /* 0 until it is complete */
	Oid table_or_index;
	Oid role;
	int security_context;
	char *search_path; /* NULL unless there are plans */

	EState *estate; /* its memory context holds everything, even this struct */
	NaturalKey *natural;
	Arguments *arguments;
	RowHome home;
	Probe *probe;	/* NULL if it takes a statement to find a row */
	bool evaluates; /* casts, index expressions or a predicate */

	/* These are made when first needed. */
	Inserter *inserter;
	SPIPlanPtr find_plan;
	uint32 null_terms; /* those that find_plan takes for NULL */
	SPIPlanPtr insert_plan;
} Mapper;

/* Changes whenever a lock may have been released or a definition altered. */
static uint64 generation;

static void
on_transaction_event(XactEvent event, void *arg)
{
	generation++;
}

static void
on_subtransaction_event(SubXactEvent event, SubTransactionId self,
						SubTransactionId parent, void *arg)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		generation++;
}

static void
on_relation_change(Datum arg, Oid relation)
{
	generation++;
}

static void
on_catalog_change(Datum arg, int cache, uint32 hash)
{
	generation++;
}

static void
start_watching(void)
{
	static const int caches[] = {AUTHOID, AUTHMEMROLEMEM, NAMESPACEOID,
								 PROCOID, TYPEOID,		  CASTSOURCETARGET};

	RegisterXactCallback(on_transaction_event, NULL);
	RegisterSubXactCallback(on_subtransaction_event, NULL);
	watch_relations(on_relation_change);
	for (int i = 0; i < lengthof(caches); i++)
		CacheRegisterSyscacheCallback(caches[i], on_catalog_change, 0);
	generation = 1;
}

static bool
mapper_fits(const Mapper *mapper, Oid table_or_index, const text *key_column)
{
	Size length = VARSIZE_ANY_EXHDR(key_column);
	Oid role;
	int security_context;

	GetUserIdAndSecContext(&role, &security_context);
	return mapper->generation == generation &&
		   mapper->table_or_index == table_or_index && mapper->role == role &&
		   mapper->security_context == security_context &&
		   strlen(mapper->natural->key_column) == length &&
		   memcmp(mapper->natural->key_column, VARDATA_ANY(key_column), length) == 0 &&
		   (mapper->search_path == NULL ||
			strcmp(mapper->search_path, namespace_search_path) == 0);
}

/* Gives the call site a new Mapper, in place of any that it had. */
static Mapper *
mapper_create(FunctionCallInfo fcinfo, Oid table_or_index, const text *key_column)
{
	FmgrInfo *site = fcinfo->flinfo;
	Mapper *mapper = site->fn_extra;
	MemoryContext caller;
	EState *estate;
	uint64 began;

	if (generation == 0)
		start_watching();
	began = generation;

	site->fn_extra = NULL;
	if (mapper != NULL)
		MemoryContextDelete(mapper->estate->es_query_cxt);

	caller = MemoryContextSwitchTo(site->fn_mcxt);
	estate = CreateExecutorState();
	MemoryContextSwitchTo(GetPerTupleMemoryContext(estate));

	site->fn_extra = mapper =
		MemoryContextAllocZero(estate->es_query_cxt, sizeof(Mapper));
	mapper->estate = estate;
	mapper->table_or_index = table_or_index;
	GetUserIdAndSecContext(&mapper->role, &mapper->security_context);

	mapper->natural =
		natural_key_choose(table_or_index, text_to_cstring(key_column), fcinfo, estate);
	natural_key_require_select(mapper->natural);
	mapper->arguments = arguments_create(mapper->natural, fcinfo);
	mapper->home = row_home_of(mapper->natural->table);
	if (mapper->home == ROWS_IN_TABLE &&
		check_enable_rls(mapper->natural->table, InvalidOid, true) != RLS_ENABLED)
		mapper->probe = probe_create(mapper->natural);
	mapper->evaluates = arguments_need_casts(mapper->arguments) ||
						mapper->natural->has_expressions ||
						mapper->natural->predicate != NULL;
	mapper->generation = began;

	MemoryContextSwitchTo(caller);
	return mapper;
}

/* Plans are written for the search_path of the moment. */
static void
note_search_path(Mapper *mapper)
{
	if (mapper->search_path == NULL)
		mapper->search_path =
			MemoryContextStrdup(mapper->estate->es_query_cxt, namespace_search_path);
}

static bool
find(Mapper *mapper, NullableDatum *terms, int64 *key)
{
	ProbeResult probed =
		mapper->probe != NULL ? probe_find(mapper->probe, terms, key) : PROBE_UNABLE;
	uint32 null_terms = 0;

	if (probed != PROBE_UNABLE)
		return probed == PROBE_FOUND;

	StaticAssertStmt(INDEX_MAX_KEYS <= 32, "each term needs a bit");
	for (int i = 0; i < mapper->natural->nterms; i++)
		null_terms |= (uint32) terms[i].isnull << i;
	if (mapper->find_plan == NULL || mapper->null_terms != null_terms)
	{
		note_search_path(mapper);
		mapper->find_plan =
			map_sql_plan_find(mapper->natural, mapper->home, null_terms);
		mapper->null_terms = null_terms;
	}
	return map_sql_find(mapper->find_plan, mapper->natural, terms, key);
}

/*
 * An INSERT that yields does not say to what.  If no row is found afterwards, it
 * may have been deleted just then, which is worth another try; or it may be one
 * that the caller can never find, such as one hidden by a policy.  So the last
 * try does not yield, and fails as the caller's own INSERT would.
 */
static int64
add_with_sql(Mapper *mapper, TupleTableSlot *given, NullableDatum *terms)
{
	const NaturalKey *natural = mapper->natural;
	bool inserted = false;
	int64 key = 0;

	for (int yields = 0; !inserted && yields <= MAX_YIELDS; yields++)
	{
		SPIPlanPtr plan = yields < MAX_YIELDS
							  ? mapper->insert_plan
							  : map_sql_plan_insert(natural, mapper->home, false);

		inserted = map_sql_insert(plan, natural, given);
		if (find(mapper, terms, &key))
			return key;
	}
	natural_key_report_lost_row(natural);
	pg_unreachable();
}

static int64
add(Mapper *mapper, TupleTableSlot *given, NullableDatum *terms)
{
	arguments_check_nulls(mapper->arguments);
	if (mapper->inserter == NULL && mapper->insert_plan == NULL)
	{
		if (mapper->probe != NULL && inserter_can_serve(mapper->natural))
			mapper->inserter = inserter_create(mapper->natural, mapper->probe);
		else
		{
			note_search_path(mapper);
			mapper->insert_plan =
				map_sql_plan_insert(mapper->natural, mapper->home, true);
		}
	}
	return mapper->inserter != NULL ? inserter_add(mapper->inserter, given, terms)
									: add_with_sql(mapper, given, terms);
}

PG_FUNCTION_INFO_V1(skgen_map);

Datum
skgen_map(PG_FUNCTION_ARGS)
{
	Mapper *mapper = fcinfo->flinfo->fn_extra;
	Oid table_or_index = DatumGetObjectId(required_arg(fcinfo, 0, "table"));
	const text *key_column = DatumGetTextPP(required_arg(fcinfo, 1, "key column"));
	Relation in_use = NULL;
	MemoryContext caller;
	TupleTableSlot *given;
	NullableDatum terms[INDEX_MAX_KEYS];
	int64 key = 0;

	/* A trigger's insert may call us again; and our own DDL must be seen. */
	check_stack_depth();
	CommandCounterIncrement();
	if (mapper == NULL || !mapper_fits(mapper, table_or_index, key_column))
		mapper = mapper_create(fcinfo, table_or_index, key_column);

	/* An expression can call anything, but nothing can alter a table that is open. */
	if (mapper->evaluates)
		in_use = table_open(mapper->natural->table, NoLock);

	caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(mapper->estate));
	given = arguments_to_row(mapper->arguments, fcinfo);
	if (given == NULL || !natural_key_terms(mapper->natural, given, terms))
		fcinfo->isnull = true;
	else if (!find(mapper, terms, &key))
		key = add(mapper, given, terms);
	MemoryContextSwitchTo(caller);
	ResetPerTupleExprContext(mapper->estate);

	if (in_use != NULL)
		table_close(in_use, NoLock);
	PG_RETURN_INT64(key);
}
