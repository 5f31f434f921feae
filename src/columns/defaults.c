/*
 * defaults.c
 *		Finds the keyspaces that a default names.
 *
 * A default names its keyspace in a string, so pg_depend knows only that it
 * calls one of our functions.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "columns/defaults.h"

PG_FUNCTION_INFO_V1(skgen_names_keyspace);
PG_FUNCTION_INFO_V1(skgen_default_keyspace);
PG_FUNCTION_INFO_V1(skgen_default_sequence);

/* The first argument of a call if it is a literal string, else NULL. */
const char *
literal_first_argument(const FuncExpr *call)
{
	Node *argument = call->args != NIL ? linitial(call->args) : NULL;
	const Const *literal;
	ListCell *cell;

	foreach (cell, call->args)
		if (IsA(lfirst(cell), NamedArgExpr) &&
			lfirst_node(NamedArgExpr, cell)->argnumber == 0)
			argument = (Node *) lfirst_node(NamedArgExpr, cell)->arg;

	argument = strip_implicit_coercions(argument);
	while (argument != NULL && IsA(argument, RelabelType))
		argument = (Node *) ((RelabelType *) argument)->arg;
	if (argument == NULL || !IsA(argument, Const) || ((Const *) argument)->constisnull)
		return NULL;

	literal = (Const *) argument;
	if (literal->consttype == NAMEOID)
		return NameStr(*DatumGetName(literal->constvalue));
	if (literal->consttype == TEXTOID || literal->consttype == VARCHAROID)
		return TextDatumGetCString(literal->constvalue);
	return NULL;
}

/* Anyone can give a function of their own the name of one of ours. */
static bool
belongs_to_skgen(Oid function)
{
	Oid extension = function >= FirstNormalObjectId
						? getExtensionOfObject(ProcedureRelationId, function)
						: InvalidOid;

	return OidIsValid(extension) && extension == get_extension_oid("skgen", true);
}

static bool
takes_keyspace(Oid function)
{
	HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Oid *types;
	char **names;
	char *modes;

	if (!HeapTupleIsValid(row))
		return false;
	get_func_arg_info(row, &types, &names, &modes);
	ReleaseSysCache(row);
	return names != NULL && strcmp(names[0], "keyspace") == 0;
}

static bool
collect_names(Node *node, void *context)
{
	List **names = context;

	if (node != NULL && IsA(node, FuncExpr))
	{
		const FuncExpr *call = (FuncExpr *) node;
		const char *name = literal_first_argument(call);

		if (name != NULL && belongs_to_skgen(call->funcid) &&
			takes_keyspace(call->funcid))
			*names = list_append_unique(*names, makeString(pstrdup(name)));
	}
	return expression_tree_walker(node, collect_names, context);
}

/* The keyspaces that an expression passes to our functions, as String nodes. */
List *
keyspaces_named_in(Node *expression)
{
	List *names = NIL;

	collect_names(expression, &names);
	return names;
}

/* Takes a stored expression first and a keyspace last. */
Datum
skgen_names_keyspace(PG_FUNCTION_ARGS)
{
	Node *expression = stringToNode(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	char *name = text_to_cstring(PG_GETARG_TEXT_PP(PG_NARGS() - 1));

	PG_RETURN_BOOL(list_member(keyspaces_named_in(expression), makeString(name)));
}

static Node *
strip_casts(Node *node)
{
	for (;;)
	{
		node = strip_implicit_coercions(node);
		if (node != NULL && IsA(node, CoerceToDomain))
			node = (Node *) ((CoerceToDomain *) node)->arg;
		else if (node != NULL && IsA(node, FuncExpr) &&
				 ((FuncExpr *) node)->funcformat == COERCE_EXPLICIT_CAST)
			node = linitial(((FuncExpr *) node)->args);
		else
			return node;
	}
}

/* The keyspace if an expression is a call of skgen_next, perhaps cast; else NULL. */
const char *
keyspace_drawn_by(Node *expression)
{
	FuncExpr *call = (FuncExpr *) strip_casts(expression);

	if (call == NULL || !IsA(call, FuncExpr) || !belongs_to_skgen(call->funcid) ||
		strcmp(get_func_name(call->funcid), "skgen_next") != 0)
		return NULL;
	return literal_first_argument(call);
}

/* The keyspace in a column's or its domain's DEFAULT skgen_next(...), or NULL. */
const char *
default_keyspace(Relation table, AttrNumber column)
{
	if (TupleDescAttr(RelationGetDescr(table), column - 1)->attisdropped)
		return NULL;
	return keyspace_drawn_by(build_column_default(table, column));
}

Datum
skgen_default_keyspace(PG_FUNCTION_ARGS)
{
	Relation table = relation_open(PG_GETARG_OID(0), AccessShareLock);
	AttrNumber column = PG_GETARG_INT16(1);
	const char *keyspace = NULL;

	if (column > 0 && column <= RelationGetNumberOfAttributes(table))
		keyspace = default_keyspace(table, column);
	relation_close(table, AccessShareLock);

	if (keyspace == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(keyspace));
}

/* The sequence if a stored expression is a call of nextval, perhaps cast; else NULL. */
Datum
skgen_default_sequence(PG_FUNCTION_ARGS)
{
	FuncExpr *call =
		(FuncExpr *) strip_casts(stringToNode(text_to_cstring(PG_GETARG_TEXT_PP(0))));
	const Const *sequence;

	if (call == NULL || !IsA(call, FuncExpr) || call->funcid != F_NEXTVAL)
		PG_RETURN_NULL();
	sequence = linitial(call->args);
	if (!IsA(sequence, Const) || sequence->constisnull)
		PG_RETURN_NULL();
	PG_RETURN_DATUM(sequence->constvalue);
}
