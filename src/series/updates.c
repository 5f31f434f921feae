/*
 * updates.c
 *		Keeps an UPDATE from spending a number on a row that it will not store.
 *
 * UPDATE computes a row's new values first, and only then learns whether someone
 * else has changed the row.  If so it throws them away, and computes them again or
 * skips the row.  It does the same when a join yields one row twice.  A number among
 * those values would be a gap.  So in a SET list, skgen_number(series, scope) becomes
 *
 *		number_for_update(series, NULL::internal, tableoid, ctid, scope)
 *
 * which locks the row first, and hands the number back at once if this version of
 * the row is outdated.  The argument of type internal keeps SQL from calling it.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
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
is_users_volatile(Oid function, void *except_schema)
{
	return function >= FirstNormalObjectId &&
		   func_volatile(function) == PROVOLATILE_VOLATILE &&
		   !is_skgen_number(function, *(Oid *) except_schema);
}

/* Subqueries are planned on their own. */
static bool
calls_users_volatile(Node *node, void *except_schema)
{
	return node != NULL && !IsA(node, Query) &&
		   (check_functions_in_node(node, is_users_volatile, except_schema) ||
			expression_tree_walker(node, calls_users_volatile, except_schema));
}

/*
 * The planner does not say where in the query a call is, so there must be none but
 * in the SET list.  Nor may another function be given a number that is handed back,
 * as it could store it.
 */
static bool
numbers_only_in_set_list(const Query *query, Oid schema)
{
	Query rest = *query;
	Oid no_schema = InvalidOid;

	rest.targetList = NIL;
	return !calls_users_volatile((Node *) query->targetList, &schema) &&
		   !query_tree_walker(&rest, calls_users_volatile, &no_schema, 0);
}

static Expr *
system_column(const Query *query, AttrNumber column, Oid type)
{
	return (Expr *) makeVar(query->resultRelation, column, type, -1, InvalidOid, 0);
}

/* Returns NULL to leave the call as it is. */
Node *
updates_rewrite(const FuncExpr *call, Query *query, Oid stand_in_schema)
{
	static const Oid types[] = {TEXTOID, INTERNALOID, ANYOID};
	Oid schema;
	FuncExpr *stand_in;
	char kind;

	if (query == NULL || query->commandType != CMD_UPDATE)
		return NULL;
	schema = get_func_namespace(call->funcid);
	kind = rt_fetch(query->resultRelation, query->rtable)->relkind;
	if ((kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) ||
		!is_skgen_number(call->funcid, schema) ||
		!numbers_only_in_set_list(query, schema))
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
		list_make4(linitial(stand_in->args), makeNullConst(INTERNALOID, -1, InvalidOid),
				   system_column(query, TableOidAttributeNumber, OIDOID),
				   system_column(query, SelfItemPointerAttributeNumber, TIDOID)),
		list_copy_tail(stand_in->args, 1));
	return OidIsValid(stand_in->funcid) ? (Node *) stand_in : NULL;
}

/*
 * Locks the row as the UPDATE is about to, and tells whether this is the version
 * that it will replace.  Taking the row before the scope also keeps two updates of
 * one row from deadlocking.
 */
bool
updates_lock_row(Oid table, ItemPointer row)
{
	Snapshot snapshot = GetActiveSnapshot();
	ItemPointerData version = *row;
	TM_FailureData failure;
	TupleTableSlot *slot;
	Relation relation;
	TM_Result result;

	/* A foreign partition. */
	if (get_rel_relkind(table) != RELKIND_RELATION)
		return true;

	relation = table_open(table, NoLock);
	slot = table_slot_create(relation, NULL);
	result = table_tuple_lock(
		relation, &version, snapshot, slot, snapshot->curcid, LockTupleNoKeyExclusive,
		LockWaitBlock,
		IsolationUsesXactSnapshot() ? 0 : TUPLE_LOCK_FLAG_FIND_LAST_VERSION, &failure);
	ExecDropSingleTupleTableSlot(slot);
	table_close(relation, NoLock);

	if (result == TM_Ok)
		return !failure.traversed;
	return result != TM_Updated && result != TM_Deleted && result != TM_SelfModified;
}
