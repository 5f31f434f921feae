/*
 * volatile_calls.c
 *		Finds the volatile calls in a LATERAL item, and what makes each run again.
 *
 * When an item is rescanned, the executor may keep the rows of any part of it
 * whose parameters have not changed.  A part is a function in FROM, even one of
 * several in ROWS FROM, or a subquery.  So a call is driven by the relations that
 * its innermost part refers to.  A part that takes values from the part around it
 * runs again whenever that one does.
 *
 * An item's subquery is still as the parser left it.  In its other expressions,
 * subqueries have been planned already, and references out of them are Params.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "planner/drawing_functions.h"
#include "planner/volatile_calls.h"

typedef struct Part
{
	PlannerInfo *root; /* has the part's initplans */
	int depth;		   /* how many query levels it is below the item's FROM */
	Relids drivers;
	List **calls;
} Part;

typedef struct References
{
	int depth;		/* of the node being looked at */
	int part_depth; /* Vars of this depth or less are outside the part */
	Relids relations;
	bool to_enclosing_part;
} References;

static bool find_calls(Node *node, void *context);

static bool
find_references(Node *node, void *context)
{
	References *found = context;

	if (node == NULL)
		return false;

	if (IsA(node, Var))
	{
		int depth = found->depth - (int) ((Var *) node)->varlevelsup;

		if (depth == 0)
			found->relations = bms_add_member(found->relations, ((Var *) node)->varno);
		else if (depth > 0 && depth <= found->part_depth)
			found->to_enclosing_part = true;
	}
	else if (IsA(node, PlaceHolderVar) &&
			 (int) ((PlaceHolderVar *) node)->phlevelsup == found->depth)
		found->relations =
			bms_add_members(found->relations, ((PlaceHolderVar *) node)->phrels);
	else if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		found->to_enclosing_part = true;
	else if (IsA(node, Query))
	{
		found->depth++;
		query_tree_walker((Query *) node, find_references, found, 0);
		found->depth--;
	}
	else
		expression_tree_walker(node, find_references, found);
	return false;
}

static void
search_part(Node *node, const Part *enclosing)
{
	References references = {.depth = enclosing->depth, .part_depth = enclosing->depth};
	Part part = *enclosing;

	find_references(node, &references);
	part.drivers = bms_union(references.relations,
							 references.to_enclosing_part ? enclosing->drivers : NULL);
	if (IsA(node, Query))
	{
		part.depth++;
		query_tree_walker((Query *) node, find_calls, &part, 0);
	}
	else
		find_calls(node, &part);
}

static void
search_subplan(const SubPlan *subplan, Part enclosing)
{
	enclosing.root = list_nth(enclosing.root->glob->subroots, subplan->plan_id - 1);
	search_part((Node *) enclosing.root->parse, &enclosing);
}

/* An initplan refers to nothing at its own query level, so nothing there drives it. */
static void
search_initplan(const Param *result, Part enclosing)
{
	ListCell *cell;

	enclosing.drivers = NULL;
	foreach (cell, enclosing.root->init_plans)
		if (list_member_int(lfirst_node(SubPlan, cell)->setParam, result->paramid))
			search_subplan(lfirst(cell), enclosing);
}

static bool
note_function(Oid function, void *context)
{
	const Part *part = context;

	if (function_is_volatile(function, NULL))
	{
		VolatileCall *call = palloc(sizeof(VolatileCall));

		*call = (VolatileCall){function, part->drivers};
		*part->calls = lappend(*part->calls, call);
	}
	return false;
}

static bool
find_calls(Node *node, void *context)
{
	const Part *part = context;

	if (node == NULL)
		return false;

	if (IsA(node, Query))
		search_part(node, part);
	else if (IsA(node, RangeTblFunction))
		search_part(((RangeTblFunction *) node)->funcexpr, part);
	else if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		search_initplan((Param *) node, *part);
	else
	{
		if (IsA(node, SubPlan))
			search_subplan((SubPlan *) node, *part);
		check_functions_in_node(node, note_function, context);
		expression_tree_walker(node, find_calls, context);
	}
	return false;
}

/* Returns a list of VolatileCall. */
List *
volatile_calls_in(PlannerInfo *root, RangeTblEntry *item)
{
	List *calls = NIL;
	Part from = {.root = root, .calls = &calls};

	if (item->rtekind == RTE_FUNCTION)
		find_calls((Node *) item->functions, &from);
	else if (item->rtekind == RTE_SUBQUERY)
		search_part((Node *) item->subquery, &from);
	else if (item->rtekind == RTE_VALUES)
		search_part((Node *) item->values_lists, &from);
	else if (item->rtekind == RTE_TABLEFUNC)
		search_part((Node *) item->tablefunc, &from);
	return calls;
}
