/*
 * drawing_functions.c
 *		Tells which functions draw keys.
 *
 * Ours are those that name our support function.  A user's function counts if
 * its body, in SQL or PL/pgSQL, calls one that does.  To count every volatile
 * function instead would refuse queries that have nothing to do with skgen.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/scanner.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/tables.h"
#include "planner/drawing_functions.h"

/* The scanner's token for an identifier; see the comment in parser/scanner.h. */
#define IDENTIFIER_TOKEN 258

static bool draws(Oid function, void *seen);

/* The unused argument makes this a check_function_callback. */
bool
function_is_volatile(Oid function, void *unused)
{
	return func_volatile(function) == PROVOLATILE_VOLATILE;
}

static bool
is_ours(Oid function)
{
	Oid support = get_func_support(function);

	return OidIsValid(support) && strcmp(get_func_name(support), "draw_support") == 0 &&
		   strcmp(get_namespace_name(get_func_namespace(support)), CATALOG_SCHEMA) == 0;
}

static bool
tree_draws(Node *node, void *seen)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, tree_draws, seen, 0);
	return check_functions_in_node(node, draws, seen) ||
		   expression_tree_walker(node, tree_draws, seen);
}

/* A body's names are resolved only as it runs, so any function of the name counts. */
static bool
name_draws(const char *name, List **seen)
{
	CatCList *namesakes = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	bool found = false;

	for (int i = 0; i < namesakes->n_members && !found; i++)
		found =
			draws(((Form_pg_proc) GETSTRUCT(&namesakes->members[i]->tuple))->oid, seen);
	ReleaseSysCacheList(namesakes);
	return found;
}

static bool
raw_tree_draws(Node *node, void *seen)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncCall) &&
		name_draws(strVal(llast(((FuncCall *) node)->funcname)), seen))
		return true;
	return raw_expression_tree_walker(node, raw_tree_draws, seen);
}

static bool
source_draws(const char *source, List **seen)
{
	core_yy_extra_type state;
	core_yyscan_t scanner =
		scanner_init(source, &state, &ScanKeywords, ScanKeywordTokens);
	const char *name = NULL;
	bool found = false;
	core_YYSTYPE value;
	YYLTYPE location;
	int token;

	state.escape_string_warning = false;
	while (!found && (token = core_yylex(&value, &location, scanner)) != 0)
	{
		found = token == '(' && name != NULL && name_draws(name, seen);
		name = token == IDENTIFIER_TOKEN ? value.str : NULL;
	}
	scanner_finish(scanner);
	return found;
}

static bool
body_draws(HeapTuple function, List **seen)
{
	Oid language = ((Form_pg_proc) GETSTRUCT(function))->prolang;
	bool isnull;
	Datum body = SysCacheGetAttr(PROCOID, function, Anum_pg_proc_prosqlbody, &isnull);

	if (!isnull)
		return tree_draws(stringToNode(TextDatumGetCString(body)), seen);
	if (language != SQLlanguageId &&
		strcmp(get_language_name(language, false), "plpgsql") != 0)
		return false;

	body = SysCacheGetAttr(PROCOID, function, Anum_pg_proc_prosrc, &isnull);
	return source_draws(TextDatumGetCString(body), seen);
}

/* "seen" points to the list of the functions looked at, which may call each other. */
static bool
draws(Oid function, void *seen)
{
	List **looked_at = seen;
	HeapTuple tuple;
	bool found;

	if (function < FirstNormalObjectId || list_member_oid(*looked_at, function))
		return false;
	*looked_at = lappend_oid(*looked_at, function);
	if (is_ours(function))
		return true;

	check_stack_depth();
	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		return false;
	found = body_draws(tuple, looked_at);
	ReleaseSysCache(tuple);
	return found;
}

bool
function_draws(Oid function)
{
	List *seen = NIL;

	return draws(function, &seen);
}

bool
expression_draws(Node *expression)
{
	List *seen = NIL;

	return tree_draws(expression, &seen);
}

/* The same, for an expression as the parser left it. */
bool
raw_expression_draws(Node *expression)
{
	List *seen = NIL;

	return raw_tree_draws(expression, &seen);
}
