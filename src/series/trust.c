/*
 * trust.c
 *		Does this database know all the numbers that a series has given?
 *
 * A scope with no row starts from the first number.  In a copy that has the user's
 * tables and not our rows, that would repeat every number, and skgen_number() cannot
 * look in those tables, since it does not know them.  So it refuses if:
 *
 * - The series came with no notes, or numbers came for a namesake of it.
 * - The transaction writes to a suspect table: one that a subscription brings, or
 *   once brought, without the numbers.  A number is stored by the transaction that
 *   takes it, so this catches each repeat and spares a series that is stored elsewhere.
 * - There are suspect tables, nothing shows that the series is this database's own,
 *   and the statement is a query.  Its caller would otherwise see a repeated number,
 *   and be refused only later.
 *
 * Setting the series' scopes by hand ends the doubts that there are at the time.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "replication/logicalworker.h"
#include "storage/lmgr.h"
#include "tcop/pquery.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "relation_watch.h"
#include "series/notes.h"
#include "series/number_rows.h"
#include "series/trust.h"

/* A run that has been numbered here, and is sound but for its suspect tables. */
typedef struct Verdict
{
	int64 run_id;
	List *suspects;

	/* The last command that was found to write to none of them. */
	TransactionId transaction;
	CommandId command;
} Verdict;

static Verdict verdicts[256];
static Oid judged_table; /* invalid once the verdicts are outdated */

static void
on_relcache_invalidation(Datum arg, Oid table)
{
	if (!OidIsValid(table) || table == judged_table)
		judged_table = InvalidOid;
}

static void
on_subscription_change(Datum arg, int cache, uint32 hash)
{
	judged_table = InvalidOid;
}

void
trust_init(void)
{
	watch_relations(on_relcache_invalidation);
	CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, on_subscription_change, 0);
}

/* Where the series' verdict is, if it has one. */
static Verdict *
verdict_slot(const Keyspace *series)
{
	if (!OidIsValid(judged_table))
	{
		for (int i = 0; i < lengthof(verdicts); i++)
			verdicts[i].run_id = 0;
		judged_table = catalog_relid(&numbers_table);
	}
	return &verdicts[(uint64) series->run_id % lengthof(verdicts)];
}

static NEVER_RETURNS void
refuse(const Keyspace *series, const char *reason)
{
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg(
			"series \"%s\" may have given numbers that this database does not know of",
			series->name),
		errdetail_internal("%s", reason),
		errhint(
			"Copy the tables skgen_catalog.keyspaces and skgen_catalog.numbers too. Or, in one transaction, move each scope past its numbers with skgen_advance_number(). If no other server has numbered the series, any one call of that will do."));
}

static NEVER_RETURNS void
refuse_for_table(const Keyspace *series, Oid suspect)
{
	refuse(
		series,
		psprintf(
			"A subscription has brought rows of table \"%s\" here without the series' numbers.",
			get_rel_name(suspect)));
}

/* Why the series' own rows cannot be complete, or NULL. */
static const char *
find_flaw(const Keyspace *series, const Notes *notes)
{
	if (notes->has_namesake)
		return "Numbers have come here for another series of that name.";
	if (series->has_row && !notes->any)
		return "It was copied here without its rows of table skgen_catalog.numbers.";
	return NULL;
}

/* The suspect tables of one subscription, or of all for InvalidOid. */
static List *
suspects_of(const Subscribed *subscribed, const Notes *notes, Oid only)
{
	List *suspects = NIL;
	ListCell *table, *subscription;

	if (subscribed->with_numbers)
		return NIL;
	forboth (table, subscribed->tables, subscription, subscribed->subscriptions)
	{
		if ((!OidIsValid(only) || lfirst_oid(subscription) == only) &&
			!list_member_oid(notes->cleared_subscriptions, lfirst_oid(subscription)))
			suspects = lappend_oid(suspects, lfirst_oid(table));
	}
	return suspects;
}

/* A statement may name a table above or below the one that is subscribed to. */
static List *
with_relatives(List *tables)
{
	List *all = NIL;
	ListCell *cell;

	foreach (cell, tables)
	{
		all = list_concat(all, find_all_inheritors(lfirst_oid(cell), NoLock, NULL));
		if (get_rel_relispartition(lfirst_oid(cell)))
			all = list_concat(all, get_partition_ancestors(lfirst_oid(cell)));
	}
	return all;
}

static bool
statement_writes(void)
{
	CommandTag tag = ActivePortal != NULL ? ActivePortal->commandTag : CMDTAG_UNKNOWN;

	return tag == CMDTAG_INSERT || tag == CMDTAG_UPDATE || tag == CMDTAG_MERGE ||
		   tag == CMDTAG_COPY;
}

static Verdict *
judge(const Keyspace *series)
{
	Verdict *verdict = verdict_slot(series);
	Subscribed subscribed;
	MemoryContext caller;
	const char *flaw;
	List *suspects;
	Notes notes;

	if (verdict->run_id == series->run_id)
		return verdict;

	notes = notes_read(series);
	flaw = find_flaw(series, &notes);
	if (flaw != NULL)
		refuse(series, flaw);

	subscribed = subscriptions_read();
	suspects = with_relatives(
		list_concat(suspects_of(&subscribed, &notes, InvalidOid), notes.left_tables));
	if (suspects != NIL && !notes.numbered_here && !notes.is_own && !statement_writes())
		refuse_for_table(series, linitial_oid(suspects));
	if (!notes.numbered_here)
		notes_add(series, NOTE_NUMBERED);

	list_free(verdict->suspects);
	*verdict = (Verdict){0};
	caller = MemoryContextSwitchTo(TopMemoryContext);
	verdict->suspects = list_copy(suspects);
	MemoryContextSwitchTo(caller);
	verdict->run_id = series->run_id;
	return verdict;
}

/* A subscription's own writes are no sign that numbers go into those tables. */
static void
require_no_suspect_written(const Keyspace *series, const Verdict *verdict)
{
	ListCell *cell;

	foreach (cell, verdict->suspects)
		if (CheckRelationOidLockedByMe(lfirst_oid(cell), RowExclusiveLock, false) &&
			!IsLogicalWorker())
			refuse_for_table(series, lfirst_oid(cell));
}

/* Call before a number is given. */
void
trust_require(const Keyspace *series)
{
	Verdict *verdict = judge(series);

	if (verdict->suspects == NIL || (verdict->transaction == GetTopTransactionId() &&
									 verdict->command == GetCurrentCommandId(false)))
		return;
	require_no_suspect_written(series, verdict);
	verdict->transaction = GetTopTransactionId();
	verdict->command = GetCurrentCommandId(false);
}

/* The transaction may have stored its numbers since it took them. */
void
trust_require_at_commit(const Keyspace *series)
{
	const Verdict *verdict = verdict_slot(series);

	if (verdict->run_id != series->run_id)
	{
		/* No statement is running, and a long note needs one for its TOAST. */
		PushActiveSnapshot(GetTransactionSnapshot());
		verdict = judge(series);
		PopActiveSnapshot();
	}
	require_no_suspect_written(series, verdict);
}

/* Subscriptions that are older than a series are unlikely to be about it. */
void
trust_new_series(const Keyspace *series)
{
	if (subscriptions_read().tables != NIL)
		notes_add(series, NOTE_OWN);
}

/*
 * Someone is setting the series' scopes by hand.  That ends a doubt, but does not
 * forestall one: a migration may advance a scope before the subscription is made.
 */
void
trust_vouch(const Keyspace *series)
{
	const Verdict *verdict = verdict_slot(series);
	Subscribed subscribed;
	ListCell *cell;
	Notes notes;

	if (verdict->run_id == series->run_id && verdict->suspects == NIL)
		return;

	notes = notes_read(series);
	subscribed = subscriptions_read();
	if (find_flaw(series, &notes) == NULL && notes.left_tables == NIL &&
		suspects_of(&subscribed, &notes, InvalidOid) == NIL)
		return;

	notes_delete_doubts(series);
	if (!notes.is_own)
		notes_add(series, NOTE_OWN);
	foreach (cell, list_difference_oid(list_union_oid(NIL, subscribed.subscriptions),
									   notes.cleared_subscriptions))
		notes_add_cleared(series, lfirst_oid(cell));
}

/* Keeps what only the subscription shows: whether it brought the numbers. */
void
trust_end_subscription(const Keyspace *series, const Subscribed *subscribed, Oid ending)
{
	Notes notes = notes_read(series);
	List *suspects = suspects_of(subscribed, &notes, ending);

	/* A first note would hide that the series came without any. */
	if (series->has_row && !notes.any)
		return;
	if (suspects != NIL)
		notes_add_left(series, suspects);
	else if (subscribed->with_numbers && !notes.is_own)
		notes_add(series, NOTE_OWN);
}
