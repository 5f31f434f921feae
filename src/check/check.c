/*
 * check.c
 *		Finds what will go wrong, for skgen_check().
 *
 * It writes nothing and loads no counter, so it works on a standby.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "catalog/rights.h"
#include "check/problems.h"

PG_FUNCTION_INFO_V1(skgen_find_problems);

/* Anyone can name any keyspace in a table of their own, and store any key there. */
static bool
holds_keys(const Column *column, const Keyspace *keyspace)
{
	bool is_attached = column->attachment != NULL && column->use >= USE_ONE_PARTITION;

	return (is_attached || key_column_holds_keys(&column->key)) &&
		   key_column_owner_may_draw(&column->key, keyspace);
}

/*
 * A new run would take the offsets from under us.  The lock is kept no longer than
 * this, since we may next wait for a table whose holder wants to start one.
 */
static bool
read_progress(Subject *subject)
{
	const Keyspace *before = subject->keyspace;
	bool is_same;

	LockRelationOid(before->declaration, DrawLock);
	subject->keyspace = keyspace_find(subject->name);
	is_same = subject->keyspace != NULL && subject->keyspace->run_id == before->run_id;
	if (is_same)
		subject_read_progress(subject);
	UnlockRelationOid(before->declaration, DrawLock);
	return is_same;
}

static void
check_ranges(Subject *subject, Snapshot snapshot)
{
	ListCell *cell;

	foreach (cell, subject->columns)
	{
		Column *column = lfirst(cell);

		column->holds_keys = holds_keys(column, subject->keyspace);
		if (!column->holds_keys)
			continue;
		check_stored_keys(subject, column, snapshot);
		check_width(subject, column);
	}
	check_fullness(subject);
	check_hashing(subject);
}

static void
check_subject(Subject *subject)
{
	const Keyspace *keyspace = keyspace_find(subject->name);
	Snapshot snapshot;
	ListCell *cell;

	subject->keyspace = keyspace;
	foreach (cell, subject->columns)
		check_access(subject, lfirst(cell));

	if (keyspace == NULL || keyspace->kind == KIND_SERIES ||
		!rights_held(keyspace, GetUserId(), RIGHT_SEE))
		return;

	/* In this order, the progress includes each drawn key that the snapshot sees. */
	snapshot = RegisterSnapshot(GetLatestSnapshot());
	if (read_progress(subject))
		check_ranges(subject, snapshot);
	UnregisterSnapshot(snapshot);
}

Datum
skgen_find_problems(PG_FUNCTION_ARGS)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "skgen check",
												  ALLOCSET_DEFAULT_SIZES);
	List *subjects = subjects_list();
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, subjects)
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		Subject *subject = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		subject->result = (ReturnSetInfo *) fcinfo->resultinfo;
		check_subject(subject);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	return (Datum) 0;
}
