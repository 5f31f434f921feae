/*
 * updates.c
 *		Keeps an UPDATE or MERGE from spending a number on a row that it will not store.
 *
 * UPDATE computes a row's new values first, and only then learns whether someone
 * else has changed the row.  If so it throws them away, and computes them again or
 * skips the row.  It does the same when a join yields one row twice.  A number among
 * those values would be a gap.  So in a SET list, skgen_number(series, scope) becomes
 *
 *		number_for_update(series, NULL::internal, tableoid, ctid, xmin, scope)
 *
 * which locks the row first, and hands the number back at once if this version of
 * the row is outdated.  The argument of type internal keeps SQL from calling it.
 *
 * The planner does not say where in the query the call that it asks about is.  So we
 * lock only if all calls are in target lists.  A MERGE's current action is the first
 * that has any call left, and to keep that true, its calls that must not lock are
 * replaced too, with a null tableoid.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "compat.h"
#include "series/updates.h"

static bool
is_skgen_number(Oid function, Oid schema)
{
	return get_func_namespace(function) == schema &&
		   strcmp(get_func_name(function), "skgen_number") == 0;
}

static bool
is_users_volatile(Oid function)
{
	return function >= FirstNormalObjectId &&
		   func_volatile(function) == PROVOLATILE_VOLATILE;
}

static bool
is_sql(Oid function)
{
	HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Oid language;

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for function %u", function);
	language = ((Form_pg_proc) GETSTRUCT(row))->prolang;
	ReleaseSysCache(row);
	return language == SQLlanguageId;
}

/* The call itself, or one that the planner may replace by a body that has it. */
static bool
may_be_skgen_number(Oid function, void *schema)
{
	return is_users_volatile(function) &&
		   (is_skgen_number(function, *(Oid *) schema) || is_sql(function));
}

/* Subqueries are planned on their own. */
static bool
may_number(Node *node, void *schema)
{
	return node != NULL && !IsA(node, Query) &&
		   (check_functions_in_node(node, may_be_skgen_number, schema) ||
			expression_tree_walker(node, may_number, schema));
}

static bool
is_other_volatile(Oid function, void *schema)
{
	return is_users_volatile(function) && !is_skgen_number(function, *(Oid *) schema);
}

/* Could a function of the user's be given a number, and store it once handed back? */
static bool
may_keep_number(Node *node, void *schema)
{
	if (node == NULL || IsA(node, Query))
		return false;
	if (check_functions_in_node(node, is_other_volatile, schema))
		return may_number(node, schema);
	return expression_tree_walker(node, may_keep_number, schema);
}

static bool
numbers_only_in_target_lists(const Query *query, Oid schema)
{
	Query rest = *query;
	ListCell *cell;

	foreach (cell, query->mergeActionList)
	{
		const MergeAction *action = lfirst(cell);

		if (may_number(action->qual, &schema) ||
			may_keep_number((Node *) action->targetList, &schema))
			return false;
	}
	rest.targetList = rest.mergeActionList = NIL;
	return !may_keep_number((Node *) query->targetList, &schema) &&
		   !query_tree_walker(&rest, may_number, &schema, 0);
}

static const MergeAction *
current_merge_action(const Query *query, Oid schema)
{
	ListCell *cell;

	foreach (cell, query->mergeActionList)
		if (may_number((Node *) lfirst_node(MergeAction, cell)->targetList, &schema))
			return lfirst(cell);
	return NULL;
}

static Expr *
system_column(const Query *query, bool wanted, AttrNumber column, Oid type)
{
	if (!wanted)
		return (Expr *) makeNullConst(type, -1, InvalidOid);
	return (Expr *) makeVar(query->resultRelation, column, type, -1, InvalidOid, 0);
}

/* Returns NULL to leave the call as it is. */
Node *
updates_rewrite(const FuncExpr *call, Query *query, Oid stand_in_schema)
{
	static const Oid types[] = {TEXTOID, INTERNALOID, ANYOID};
	Oid schema;
	FuncExpr *stand_in;
	const MergeAction *action;
	bool locks;
	char kind;

	if (query == NULL ||
		(query->commandType != CMD_UPDATE && query->commandType != CMD_MERGE))
		return NULL;
	schema = get_func_namespace(call->funcid);
	kind = rt_fetch(query->resultRelation, query->rtable)->relkind;
	if ((kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) ||
		!is_skgen_number(call->funcid, schema))
		return NULL;

	action = current_merge_action(query, schema);
	locks = (action != NULL ? action->commandType : query->commandType) == CMD_UPDATE &&
			numbers_only_in_target_lists(query, schema);
	if (!locks && action == NULL)
		return NULL;

	/* The stand-in must not get around a REVOKE. */
	if (pg_proc_aclcheck(call->funcid, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK)
		return NULL;

	stand_in = copyObject(unconstify(FuncExpr *, call));
	stand_in->funcid = GetSysCacheOid3(
		PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("number_for_update"),
		PointerGetDatum(buildoidvector(types, lengthof(types))),
		ObjectIdGetDatum(stand_in_schema));
	stand_in->args = list_concat(
		list_make5(linitial(stand_in->args), makeNullConst(INTERNALOID, -1, InvalidOid),
				   system_column(query, locks, TableOidAttributeNumber, OIDOID),
				   system_column(query, locks, SelfItemPointerAttributeNumber, TIDOID),
				   system_column(query, locks && action != NULL,
								 MinTransactionIdAttributeNumber, XIDOID)),
		list_copy_tail(stand_in->args, 1));
	return OidIsValid(stand_in->funcid) ? (Node *) stand_in : NULL;
}

/*
 * Locks the row as the UPDATE is about to, and tells whether this is the version
 * that it will replace.  Taking the row before the scope also keeps two updates of
 * one row from deadlocking.
 *
 * When a MERGE computes its values again, ctid is still that of the outdated version.
 * Its xmin is that of the version at hand, so a MERGE passes that too.
 */
bool
updates_lock_row(Oid table, ItemPointer row, TransactionId xmin)
{
	Snapshot snapshot = GetActiveSnapshot();
	ItemPointerData version = *row;
	TM_FailureData failure;
	TupleTableSlot *slot;
	Relation relation;
	TM_Result result;
	bool is_current, isnull;

	/* A foreign partition. */
	if (get_rel_relkind(table) != RELKIND_RELATION)
		return true;

	relation = table_open(table, NoLock);
	slot = table_slot_create(relation, NULL);
	result = table_tuple_lock(
		relation, &version, snapshot, slot, snapshot->curcid, LockTupleNoKeyExclusive,
		LockWaitBlock,
		IsolationUsesXactSnapshot() ? 0 : TUPLE_LOCK_FLAG_FIND_LAST_VERSION, &failure);
	if (result != TM_Ok)
		is_current =
			result != TM_Updated && result != TM_Deleted && result != TM_SelfModified;
	else
		is_current = !failure.traversed ||
					 xmin == DatumGetTransactionId(slot_getsysattr(
								 slot, MinTransactionIdAttributeNumber, &isnull));
	ExecDropSingleTupleTableSlot(slot);
	table_close(relation, NoLock);
	return is_current;
}
