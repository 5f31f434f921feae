/*
 * map_insert.c
 *		Inserting the row of a natural key without starting a statement.
 *
 * To the table, each row is an INSERT ... ON CONFLICT DO NOTHING of its own,
 * with its defaults, triggers, generated columns and constraints.  As in COPY,
 * the executor's routines do that work, and their state is set up once.  The
 * relations themselves are opened for each row; see map_probe.c.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "commands/trigger.h"
#include "executor/executor.h"
#include "executor/nodeModifyTable.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_coerce.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "columns/rows.h"
#include "compat.h"
#include "map/map_insert.h"

struct Inserter
{
	const NaturalKey *natural;
	Probe *probe;
	ResultRelInfo *target;
	Oid *indexes;			 /* those of the target */
	List *immediate_indexes; /* those that are not deferrable */
	ExprState **defaults;	 /* by column; NULL if given or generated */
	TupleTableSlot *row;
};

/* Routing and rules are left to a real statement. */
bool
inserter_can_serve(const NaturalKey *natural)
{
	Relation table = table_open(natural->table, NoLock);
	bool plain = table->rd_rel->relkind == RELKIND_RELATION;

	for (int i = 0; table->rd_rules != NULL && i < table->rd_rules->numLocks; i++)
		plain &= table->rd_rules->rules[i]->event != CMD_INSERT;
	table_close(table, NoLock);
	return plain;
}

/* What an INSERT puts in a column that it does not name. */
static Expr *
default_of(Relation table, Form_pg_attribute column)
{
	Node *value = build_column_default(table, column->attnum);

	/* A domain has its say even on a NULL. */
	if (value == NULL)
		value = coerce_to_target_type(
			NULL, (Node *) makeNullConst(UNKNOWNOID, -1, InvalidOid), UNKNOWNOID,
			column->atttypid, column->atttypmod, COERCION_ASSIGNMENT,
			COERCE_IMPLICIT_CAST, -1);
	return (Expr *) value;
}

static void
open_indexes(Inserter *inserter)
{
	ResultRelInfo *target = inserter->target;

	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		target->ri_IndexRelationDescs[i] = index_open(inserter->indexes[i], NoLock);

		/* What an access method caches may point into the open index. */
		target->ri_IndexRelationInfo[i]->ii_AmCache = NULL;
		target->ri_IndexRelationInfo[i]->ii_Context = CurrentMemoryContext;
	}
}

static void
close_indexes(ResultRelInfo *target)
{
	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		index_insert_cleanup(target->ri_IndexRelationDescs[i],
							 target->ri_IndexRelationInfo[i]);
		index_close(target->ri_IndexRelationDescs[i], NoLock);
	}
}

/* Given no target and slots, AFTER triggers would open and pin their own. */
static void
prepare_triggers(ResultRelInfo *target, EState *estate)
{
	Relation table = target->ri_RelationDesc;

	target->ri_TrigOldSlot = make_unpinned_slot(table, table_slot_callbacks(table));
	target->ri_TrigNewSlot = make_unpinned_slot(table, table_slot_callbacks(table));
	estate->es_opened_result_relations = list_make1(target);
}

static void
check_may_write(Relation table)
{
	if (!table->rd_islocaltemp)
		PreventCommandIfReadOnly("INSERT");
	PreventCommandIfParallelMode("INSERT");
}

/* Checks the right to insert, and takes the locks for it until the transaction ends. */
Inserter *
inserter_create(const NaturalKey *natural, Probe *probe)
{
	EState *estate = natural->estate;
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	Relation table = table_open(natural->table, RowExclusiveLock);
	int ncolumns = RelationGetNumberOfAttributes(table);
	Inserter *inserter = palloc0(sizeof(Inserter));
	ResultRelInfo *target = makeNode(ResultRelInfo);

	check_may_write(table);
	natural_key_require_insert(natural);
	inserter->natural = natural;
	inserter->probe = probe;
	inserter->target = target;
	inserter->row = make_unpinned_slot(table, table_slot_callbacks(table));

	inserter->defaults = palloc0(ncolumns * sizeof(ExprState *));
	for (int i = 0; i < ncolumns; i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), i);

		if (!column->attisdropped && !column->attgenerated &&
			!list_member_int(natural->columns, column->attnum))
			inserter->defaults[i] = ExecPrepareExpr(default_of(table, column), estate);
	}

	InitResultRelInfo(target, table, 0, NULL, 0);
	if (target->ri_TrigDesc != NULL)
		prepare_triggers(target, estate);

	ExecOpenIndices(target, true);
	inserter->indexes = palloc(target->ri_NumIndices * sizeof(Oid));
	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		Form_pg_index index = target->ri_IndexRelationDescs[i]->rd_index;

		inserter->indexes[i] = index->indexrelid;
		if (index->indimmediate)
			inserter->immediate_indexes =
				lappend_oid(inserter->immediate_indexes, index->indexrelid);
	}
	close_indexes(target);

	table_close(table, NoLock);
	MemoryContextSwitchTo(caller);
	return inserter;
}

/* Builds the new row.  Returns false if a trigger skips it. */
static bool
build_row(Inserter *inserter, TupleTableSlot *given)
{
	EState *estate = inserter->natural->estate;
	ResultRelInfo *target = inserter->target;
	Relation table = target->ri_RelationDesc;
	TupleConstr *constraints = RelationGetDescr(table)->constr;
	TupleTableSlot *row = inserter->row;

	ExecClearTuple(row);
	for (int i = 0; i < row->tts_tupleDescriptor->natts; i++)
	{
		row->tts_values[i] = given->tts_values[i];
		row->tts_isnull[i] = given->tts_isnull[i];
		if (inserter->defaults[i] != NULL)
			row->tts_values[i] =
				ExecEvalExpr(inserter->defaults[i], GetPerTupleExprContext(estate),
							 &row->tts_isnull[i]);
	}
	ExecStoreVirtualTuple(row);

	if (target->ri_TrigDesc != NULL && target->ri_TrigDesc->trig_insert_before_row &&
		!ExecBRInsertTriggers(estate, target, row))
		return false;

	row->tts_tableOid = RelationGetRelid(table);
	if (constraints != NULL && constraints->has_generated_stored)
		ExecComputeStoredGenerated(target, estate, row, CMD_INSERT);
	return true;
}

static void
check_constraints(Inserter *inserter)
{
	EState *estate = inserter->natural->estate;
	Relation table = inserter->target->ri_RelationDesc;

	if (RelationGetDescr(table)->constr != NULL)
		ExecConstraints(inserter->target, inserter->row, estate);
	if (table->rd_rel->relispartition)
		ExecPartitionCheck(inserter->target, inserter->row, estate, true);
}

/*
 * Stores the row, unless it conflicts in one of the arbiter indexes (NIL means
 * all of them).  A conflict in any other is an error.
 */
static bool
try_storing(Inserter *inserter, List *arbiters, TransitionCaptureState *transition)
{
	EState *estate = inserter->natural->estate;
	ResultRelInfo *target = inserter->target;
	Relation table = target->ri_RelationDesc;
	TransactionId xid = GetCurrentTransactionId();
	uint32 token = SpeculativeInsertionLockAcquire(xid);
	bool conflict = false;
	List *to_recheck;

	table_tuple_insert_speculative(table, inserter->row, estate->es_output_cid, 0, NULL,
								   token);
	to_recheck =
		insert_index_entries(target, inserter->row, estate, true, &conflict, arbiters);
	table_tuple_complete_speculative(table, inserter->row, token, !conflict);
	SpeculativeInsertionLockRelease(xid);

	if (!conflict)
		ExecARInsertTriggers(estate, target, inserter->row, to_recheck, transition);
	return !conflict;
}

/*
 * Stores the row that was built, unless another turns out to have its natural
 * key.  Returns the key of the one that stands, and the terms that find it: a
 * trigger may have changed those that were asked for, say to lower case.
 */
static int64
store_row(Inserter *inserter, const NullableDatum *asked, NullableDatum *terms,
		  TransitionCaptureState *transition)
{
	const NaturalKey *natural = inserter->natural;
	TupleTableSlot *row = inserter->row;
	List *arbiters = NIL;
	bool isnull;
	Datum value = slot_getattr(row, natural->key_attnum, &isnull);
	int64 key = natural_key_surrogate(natural, value, isnull);

	check_constraints(inserter);
	if (!natural_key_applies_to(natural, row) ||
		!natural_key_terms(natural, row, terms))
		natural_key_report_lost_row(natural);
	if (!probe_terms_equal(inserter->probe, asked, terms) &&
		probe_find(inserter->probe, terms, &key) == PROBE_FOUND)
		return key;

	/*
	 * A rival's copy of this row may be met in any unique index, so no conflict is
	 * an error until it is known to be with a lasting row of another natural key.
	 */
	while (!try_storing(inserter, arbiters, transition))
	{
		ItemPointerData other;
		bool way_is_clear =
			check_index_constraints(inserter->target, row, natural->estate, &other,
									inserter->immediate_indexes);

		if (probe_find(inserter->probe, terms, &key) == PROBE_FOUND)
			return key;
		arbiters = way_is_clear ? NIL : list_make1_oid(natural->index);
	}
	probe_remember(inserter->probe, terms, &row->tts_tid);
	return key;
}

/* Wraps the insertion in a statement's triggers, and sees what they leave. */
static int64
add_with_triggers(Inserter *inserter, TupleTableSlot *given, const NullableDatum *asked)
{
	const NaturalKey *natural = inserter->natural;
	ResultRelInfo *target = inserter->target;
	TransitionCaptureState *transition;
	NullableDatum terms[INDEX_MAX_KEYS];
	bool built;
	int64 key = 0;

	/* A trigger may keep things in fn_extra that hold for one statement only. */
	memset(target->ri_TrigFunctions, 0,
		   target->ri_TrigDesc->numtriggers * sizeof(FmgrInfo));

	AfterTriggerBeginQuery();
	transition =
		MakeTransitionCaptureState(target->ri_TrigDesc, natural->table, CMD_INSERT);
	ExecBSInsertTriggers(natural->estate, target);

	memcpy(terms, asked, natural->nterms * sizeof(NullableDatum));
	built = build_row(inserter, given);
	if (built)
		key = store_row(inserter, asked, terms, transition);

	ExecASInsertTriggers(natural->estate, target, transition);
	AfterTriggerEndQuery(natural->estate);
	ExecClearTuple(target->ri_TrigOldSlot);
	ExecClearTuple(target->ri_TrigNewSlot);

	if (built && !target->ri_TrigDesc->trig_insert_after_row &&
		!target->ri_TrigDesc->trig_insert_after_statement)
		return key;
	if (probe_find(inserter->probe, terms, &key) != PROBE_FOUND)
		natural_key_report_lost_row(natural);
	return key;
}

/*
 * Inserts a row with the natural key's columns as in "given", where the others
 * are NULL.  Returns its key, or that of a rival's row that got there first.
 */
int64
inserter_add(Inserter *inserter, TupleTableSlot *given, const NullableDatum *terms)
{
	EState *estate = inserter->natural->estate;
	ResultRelInfo *target = inserter->target;
	NullableDatum stored[INDEX_MAX_KEYS];
	int64 key;

	target->ri_RelationDesc = table_open(inserter->natural->table, NoLock);
	check_may_write(target->ri_RelationDesc);
	open_indexes(inserter);
	PushActiveSnapshot(GetTransactionSnapshot());
	estate->es_snapshot = GetActiveSnapshot();
	estate->es_output_cid = GetCurrentCommandId(true);

	if (target->ri_TrigDesc != NULL)
		key = add_with_triggers(inserter, given, terms);
	else
	{
		build_row(inserter, given);
		key = store_row(inserter, terms, stored, NULL);
	}

	ExecClearTuple(inserter->row);
	estate->es_snapshot = InvalidSnapshot;
	PopActiveSnapshot();
	close_indexes(target);
	table_close(target->ri_RelationDesc, NoLock);
	return key;
}
