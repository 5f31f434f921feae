/*
 * lateral.c
 *		Keeps the planner from giving one LATERAL item's keys to several rows.
 *
 * To the planner, LATERAL only permits references to the left.  Volatile or not,
 * the item's rows are reused in two ways:
 *
 * - Memoize replays them for outer rows with equal arguments.  We turn that off
 *	 for every volatile item, since any function might draw.
 * - The item is joined to the relations that it refers to, and the result is then
 *	 hashed, sorted or materialized for the join to the others.  Which is done
 *	 first is a matter of cost, so we refuse a draw if the order could matter.
 *
 * The refusal depends on the query and on unique indexes, never on statistics.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/planmain.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "planner/drawing_functions.h"
#include "planner/lateral.h"
#include "planner/volatile_calls.h"

typedef struct LeftSearch
{
	PlannerInfo *root;
	int item;
	Relids left;
	bool left_its_query; /* has climbed out of the query that the item was written in */
} LeftSearch;

static set_rel_pathlist_hook_type next_pathlist_hook;

static bool
is_filter_join(const JoinExpr *join)
{
	return join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI;
}

/* The relations whose rows come out of a join tree.  EXISTS and IN only filter. */
static Relids
add_row_sources(Relids sources, Node *tree)
{
	ListCell *cell;

	if (IsA(tree, RangeTblRef))
		return bms_add_member(sources, ((RangeTblRef *) tree)->rtindex);
	if (IsA(tree, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) tree;

		sources = add_row_sources(sources, join->larg);
		return is_filter_join(join) ? sources : add_row_sources(sources, join->rarg);
	}
	foreach (cell, castNode(FromExpr, tree)->fromlist)
		sources = add_row_sources(sources, lfirst(cell));
	return sources;
}

/* Could the item have come from a LATERAL subquery that was pulled up? */
static bool
may_be_in_lateral_subquery(PlannerInfo *root, int item)
{
	for (int i = 1; i < item; i++)
	{
		RangeTblEntry *entry = rt_fetch(i, root->parse->rtable);

		if (entry->rtekind == RTE_SUBQUERY && entry->lateral && entry->subquery == NULL)
			return true;
	}
	return false;
}

static void
add_to_left(LeftSearch *search, Node *tree)
{
	if (!search->left_its_query ||
		may_be_in_lateral_subquery(search->root, search->item))
		search->left = add_row_sources(search->left, tree);
}

/*
 * Returns whether the item is in the tree, and collects what is on its left.
 *
 * Subqueries and views have been pulled up by now, and what is on the left of one
 * of those does not count unless it is LATERAL itself.  Their range tables were
 * appended, whereas the parser numbers a join after its members.  So a join with
 * a lower number than the item's belongs to an outer query.
 */
static bool
find_left(LeftSearch *search, Node *tree)
{
	List *members;

	if (IsA(tree, RangeTblRef))
		return ((RangeTblRef *) tree)->rtindex == search->item;

	if (IsA(tree, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) tree;

		if (find_left(search, join->larg))
			return true;
		if (!find_left(search, join->rarg))
			return false;
		search->left_its_query |= join->rtindex < search->item;
		if (!is_filter_join(join))
			add_to_left(search, join->larg);
		return true;
	}

	members = castNode(FromExpr, tree)->fromlist;
	for (int i = 0; i < list_length(members); i++)
	{
		if (!find_left(search, list_nth(members, i)))
			continue;
		for (int j = 0; j < i; j++)
			add_to_left(search, list_nth(members, j));
		search->left_its_query = true;
		return true;
	}
	return false;
}

/*
 * Since PostgreSQL 18, a table that is joined to itself may be scanned only once,
 * and the scan that remains can be on the item's right.  Take it for the left if
 * the one that went was there, or if the join tree no longer tells.
 */
static Relids
add_merged_scans(PlannerInfo *root, Relids left)
{
	Relids sources = add_row_sources(NULL, (Node *) root->parse->jointree);
	Relids elsewhere = bms_difference(sources, left);

	for (int i = 1; i <= list_length(root->parse->rtable); i++)
	{
		RangeTblEntry *gone = rt_fetch(i, root->parse->rtable);
		int kept = -1;

		if (gone->rtekind != RTE_RELATION || !gone->inFromCl ||
			root->simple_rel_array[i] != NULL || bms_is_member(i, elsewhere))
			continue;
		while ((kept = bms_next_member(elsewhere, kept)) >= 0)
			if (rt_fetch(kept, root->parse->rtable)->relid == gone->relid)
				left = bms_add_member(left, kept);
	}
	return left;
}

static Relids
relations_on_left(PlannerInfo *root, int item)
{
	LeftSearch search = {.root = root, .item = item};
	Relids left;

	find_left(&search, (Node *) root->parse->jointree);
	left = bms_intersect(add_merged_scans(root, search.left), root->all_baserels);

	/* The target of an UPDATE comes first, but FROM cannot refer to it. */
	if (bms_membership(left) == BMS_MULTIPLE)
		left = bms_del_member(left, root->parse->resultRelation);
	return left;
}

static bool
query_has_one_row(Query *query)
{
	if (query->hasTargetSRFs || query->setOperations != NULL)
		return false;
	if (query->limitOption == LIMIT_OPTION_COUNT && query->limitCount != NULL)
	{
		Const *limit = (Const *) eval_const_expressions(NULL, query->limitCount);

		if (IsA(limit, Const) && !limit->constisnull &&
			DatumGetInt64(limit->constvalue) <= 1)
			return true;
	}
	return query->groupingSets == NIL &&
		   (query->jointree->fromlist == NIL ||
			(query->hasAggs && query->groupClause == NIL));
}

/* Does it give at most one row each time that it is scanned? */
static bool
has_one_row(RangeTblEntry *entry)
{
	if (entry->rtekind == RTE_FUNCTION)
	{
		ListCell *cell;

		foreach (cell, entry->functions)
			if (expression_returns_set(lfirst_node(RangeTblFunction, cell)->funcexpr))
				return false;
		return true;
	}
	if (entry->rtekind == RTE_SUBQUERY)
		return query_has_one_row(entry->subquery);
	return entry->rtekind == RTE_RESULT;
}

/* A full join of two single rows can give two. */
static bool
is_in_full_join(PlannerInfo *root, int relid)
{
	ListCell *cell;

	foreach (cell, root->join_info_list)
	{
		SpecialJoinInfo *join = lfirst(cell);

		if (join->jointype == JOIN_FULL && (bms_is_member(relid, join->syn_lefthand) ||
											bms_is_member(relid, join->syn_righthand)))
			return true;
	}
	return false;
}

/* Can each row of the drivers join at most one row of this relation? */
static bool
joins_to_one_row(PlannerInfo *root, RelOptInfo *rel, Relids drivers)
{
	RelOptInfo copy = *rel;

	if (bms_is_empty(drivers) || !bms_is_subset(rel->lateral_relids, drivers))
		return false;

	/* The planner remembers such proofs, and must not reuse ours for an outer join. */
	copy.unique_for_rels = NIL;
	copy.non_unique_for_rels = NIL;
	return innerrel_is_unique(
		root, bms_union(drivers, rel->relids), drivers, &copy, JOIN_INNER,
		get_baserel_parampathinfo(root, rel, drivers)->ppi_clauses, false);
}

/* A relation on the left whose rows could share one run of a call; or 0. */
static int
relation_left_out(PlannerInfo *root, Relids left, Relids drivers)
{
	Relids settled = bms_intersect(drivers, root->all_baserels);
	int relid = -1;

	/* A driver that is LATERAL itself is driven in turn. */
	while ((relid = bms_next_member(drivers, relid)) >= 0)
		if (bms_is_member(relid, root->all_baserels))
			settled =
				bms_add_members(settled, find_base_rel(root, relid)->lateral_relids);

	relid = -1;
	while ((relid = bms_next_member(left, relid)) >= 0)
	{
		if (!bms_is_member(relid, settled) && !is_in_full_join(root, relid) &&
			(has_one_row(planner_rt_fetch(relid, root)) ||
			 joins_to_one_row(root, find_base_rel(root, relid), settled)))
		{
			/* That may settle one that was passed over. */
			settled = bms_add_member(settled, relid);
			relid = -1;
		}
	}
	return Max(bms_next_member(bms_difference(left, settled), -1), 0);
}

/* The references that are left after a subquery's unused columns have been removed. */
static Relids
live_references(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry)
{
	Relids references = NULL;
	ListCell *cell;

	if (entry->rtekind != RTE_SUBQUERY || entry->inh)
		return rel->lateral_relids;

	foreach (cell, rel->subplan_params)
		references = bms_add_members(
			references, pull_varnos(root, lfirst_node(PlannerParamItem, cell)->item));
	return references;
}

static void
check_item(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry)
{
	List *calls = volatile_calls_in(root, entry);
	Relids left;
	Relids live;
	ListCell *cell;

	if (calls == NIL)
		return;

	/* Memoize looks for volatile functions only here and in the conditions. */
	rel->reltarget->has_volatile_expr = VOLATILITY_VOLATILE;

	left = relations_on_left(root, (int) rel->relid);
	live = live_references(root, rel, entry);
	foreach (cell, calls)
	{
		const VolatileCall *call = lfirst(cell);
		Relids drivers = bms_intersect(call->drivers, live);
		int left_out;

		if (bms_is_subset(left, drivers) || !function_draws(call->function))
			continue;

		left_out = relation_left_out(root, left, drivers);
		if (left_out != 0)
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("LATERAL call of %s could give several rows the same keys",
					   get_func_name(call->function)),
				errdetail("It does not refer to \"%s\" on its left, so PostgreSQL need "
						  "not run it for each row of that.",
						  planner_rt_fetch(left_out, root)->eref->aliasname),
				errhint(LATERAL_DRAW_HINT));
	}
}

static void
on_relation_planned(PlannerInfo *root, RelOptInfo *rel, Index index,
					RangeTblEntry *entry)
{
	if (entry->lateral && rel->reloptkind == RELOPT_BASEREL && !IS_DUMMY_REL(rel))
		check_item(root, rel, entry);
	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, index, entry);
}

/*
 * The planner loads the library to call a draw's support function, in time for
 * this hook in the same plan.  For a draw inside a function, see early_plans.c.
 */
void
lateral_init(void)
{
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = on_relation_planned;
}
