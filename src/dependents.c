/*
 * dependents.c
 *		Finds what uses a keyspace.
 *
 * A keyspace is a row, so pg_depend knows only that a default calls one of our
 * functions.  Which keyspace it names is in the expression.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "catalog.h"
#include "dependents.h"

typedef struct Wanted
{
	Oid function;
	const char *keyspace;
} Wanted;

PG_FUNCTION_INFO_V1(skgen_names_keyspace);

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

void
dependents_refuse_drop(const Keyspace *keyspace)
{
	Oid type = TEXTOID;
	Datum name = CStringGetTextDatum(keyspace->name);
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
				   keyspace->name),
			errdetail_internal("%s", users),
			errhint(
				"Drop those defaults, and detach those tables with skgen_detach()."));
	SPI_finish();
}
