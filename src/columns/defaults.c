/*
 * defaults.c
 *		Finds the keyspace that a default draws from.
 *
 * A keyspace is a row, so pg_depend knows only that a default calls one of our
 * functions.  Which keyspace it names is in the expression.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "columns/defaults.h"

typedef struct Wanted
{
	Oid function;
	const char *keyspace;
} Wanted;

PG_FUNCTION_INFO_V1(skgen_names_keyspace);
PG_FUNCTION_INFO_V1(skgen_default_keyspace);

/* The first argument of a call if it is a literal string, else NULL. */
static const char *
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

static bool
names_keyspace(Node *node, void *context)
{
	const Wanted *wanted = context;

	if (node != NULL && IsA(node, FuncExpr) &&
		((FuncExpr *) node)->funcid == wanted->function)
	{
		const char *name = literal_first_argument((FuncExpr *) node);

		if (name != NULL && strcmp(name, wanted->keyspace) == 0)
			return true;
	}
	return expression_tree_walker(node, names_keyspace, context);
}

/* Does a stored expression call this function with this keyspace? */
Datum
skgen_names_keyspace(PG_FUNCTION_ARGS)
{
	Node *expression = stringToNode(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	Wanted wanted = {PG_GETARG_OID(1), text_to_cstring(PG_GETARG_TEXT_PP(2))};

	PG_RETURN_BOOL(names_keyspace(expression, &wanted));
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

/* The keyspace in a column's or its domain's DEFAULT skgen_next(...), or NULL. */
const char *
default_keyspace(Relation table, AttrNumber column)
{
	FuncExpr *call;

	if (TupleDescAttr(RelationGetDescr(table), column - 1)->attisdropped)
		return NULL;

	call = (FuncExpr *) strip_casts(build_column_default(table, column));
	if (call == NULL || !IsA(call, FuncExpr) ||
		strcmp(get_func_name(call->funcid), "skgen_next") != 0)
		return NULL;
	return literal_first_argument(call);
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
