/*
 * stored_keys.c
 *		Finds the keys that a column holds ahead of their partition.
 *
 * The scan knows nothing of privileges or row security.  So a key, or even its
 * partition, is named only to a caller who could select every row.  The table's
 * owner and pg_monitor learn that there is such a key, and others learn nothing.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "check/problems.h"
#include "check/remedy.h"
#include "draw/claims.h"
#include "draw/local_partitions.h"
#include "stored/fences.h"
#include "stored/key_scan.h"
#include "stored/key_values.h"

/*
 * A column with a key check hardly falls behind, and its strays are never drawn.
 * That is not worth reading more pages than this at each call, for want of an index.
 */
#define MAX_PAGES_IF_CHECKED 1024

/* The highest keys ahead in one partition, counted from its start; 0 for none. */
typedef struct UndrawnKeys
{
	int64 partition;
	int64 nth;
	int64 nth_stray;
} UndrawnKeys;

typedef struct Search
{
	const Subject *subject;
	int64 ceiling; /* of the column's type */
	HTAB *found;   /* UndrawnKeys, by partition; NULL while there is none */
	MemoryContext context;
} Search;

static UndrawnKeys *
undrawn_in(Search *search, int64 partition)
{
	HASHCTL shape = {.keysize = sizeof(int64),
					 .entrysize = sizeof(UndrawnKeys),
					 .hcxt = search->context};
	bool found;
	UndrawnKeys *undrawn;

	if (search->found == NULL)
		search->found = hash_create("skgen keys ahead", 8, &shape,
									HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	undrawn = hash_search(search->found, &partition, HASH_ENTER, &found);
	if (!found)
		undrawn->nth = undrawn->nth_stray = 0;
	return undrawn;
}

/* An open transaction is storing it, and will move the partition if it may stay. */
static bool
is_fenced(const Keyspace *keyspace, int64 partition, int64 nth)
{
	RunKey run = claims_run_key(keyspace->run_id);
	int64 lowest;

	return fence_covers(&run, partition, nth, &lowest);
}

/* Take note of a key, and return the highest key below it that can tell us more. */
static int64
note_key(Search *search, int64 key)
{
	const Keyspace *keyspace = search->subject->keyspace;
	int64 partition;
	Progress progress;
	Tail tail;
	int64 nth;
	UndrawnKeys *undrawn;

	if (!layout_locate(&keyspace->layout, key, &partition))
		return key - 1;
	progress = subject_progress(search->subject, partition);
	tail = tail_of(progress.range, search->ceiling);
	nth = key - progress.range.first_key + 1;

	/* Another server's partition need not be up to date here. */
	if (nth <= progress.used || !local_partitions_include(keyspace, partition))
		return progress.range.first_key - 1;

	if (is_fenced(keyspace, partition, nth))
		return key - 1;

	undrawn = undrawn_in(search, partition);
	if (is_stray(tail, nth, progress.used))
	{
		undrawn->nth_stray = Max(undrawn->nth_stray, nth);
		return progress.range.first_key + (tail.after - 1);
	}
	undrawn->nth = Max(undrawn->nth, nth);
	return progress.range.first_key - 1;
}

static bool
visit_key(int64 key, void *search)
{
	note_key(search, key);
	return true;
}

/* A standby has no files for an unlogged table. */
static bool
has_rows_here(Oid table)
{
	HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(table));

	return HeapTupleIsValid(row) &&
		   (!RecoveryInProgress() || ((Form_pg_class) GETSTRUCT(row))->relpersistence ==
										 RELPERSISTENCE_PERMANENT);
}

static bool
is_small(Oid relid)
{
	Relation table = try_relation_open(relid, AccessShareLock);
	bool small;

	if (table == NULL)
		return false;
	small = table->rd_rel->relkind == RELKIND_RELATION &&
			RelationGetNumberOfBlocks(table) <= MAX_PAGES_IF_CHECKED;
	relation_close(table, AccessShareLock);
	return small;
}

/* With an index, this takes a probe or two for each partition that has rows. */
static void
search_table(Search *search, const KeyColumn *column, Snapshot snapshot)
{
	const Keyspace *keyspace = search->subject->keyspace;
	const Layout *layout = &keyspace->layout;
	int64 below = keyspace_range(keyspace, layout->first_partition).first_key - 1;
	int64 key = range_last_key(keyspace_range(keyspace, layout_last_partition(layout)));

	if (!has_rows_here(column->table))
		return;

	while (key_scan_highest(column, below, &key, snapshot))
		if (key == below || (key = note_key(search, key)) == below)
			return;
	if (column->check == KEY_CHECK_NONE || is_small(column->table))
		key_scan_all(column, below, key, visit_key, search, snapshot);
}

static bool
may_read_every_row(const Place *place)
{
	bool is_gone = false;

	return (pg_class_aclcheck_ext(place->table, GetUserId(), ACL_SELECT, &is_gone) ==
				ACLCHECK_OK ||
			pg_attribute_aclcheck_ext(place->table, place->number, GetUserId(),
									  ACL_SELECT, &is_gone) == ACLCHECK_OK) &&
		   pg_namespace_aclcheck(place->schema, GetUserId(), ACL_USAGE) ==
			   ACLCHECK_OK &&
		   check_enable_rls(place->table, InvalidOid, true) != RLS_ENABLED;
}

static const char *
synchronizing(const Subject *subject, const Place *place)
{
	return remedy_call("skgen_sync", subject->name, remedy_place(place));
}

/* An attached row stays in its partition, which other columns may depend on. */
static void
report_stray(const Subject *subject, const Column *column, const UndrawnKeys *undrawn)
{
	KeyRange range = keyspace_range(subject->keyspace, undrawn->partition);
	Tail tail = tail_of(range, type_ceiling(column->key.type));
	int64 lowest = range.first_key + tail.after;
	int64 highest = range.first_key + (undrawn->nth_stray - 1);
	const char *name = quote_identifier(column->place.name);
	const char *new_key = column->key.draws
							  ? "DEFAULT"
							  : psprintf("%s(%s, %lld)", remedy_function("skgen_next"),
										 quote_literal_cstr(subject->name),
										 (long long) undrawn->partition);

	subject_report(
		subject, &column->place, "stray_key",
		psprintf(
			"Key %lld is at the far end of partition %lld. Moving past it, as skgen_sync does, would use the partition up.",
			(long long) highest, (long long) undrawn->partition),
		psprintf("UPDATE %s SET %s = %s WHERE %s BETWEEN %lld AND %lld;",
				 column->place.table_name, name, new_key, name, (long long) lowest,
				 (long long) highest));
}

static int64
key_of(const Subject *subject, const UndrawnKeys *undrawn)
{
	return keyspace_range(subject->keyspace, undrawn->partition).first_key +
		   (undrawn->nth - 1);
}

/* For a column that has strays too, which skgen_sync would pass. */
static const char *
advancing(const Subject *subject, const List *behind)
{
	StringInfo sql = makeStringInfo();
	ListCell *cell;

	foreach (cell, behind)
	{
		const UndrawnKeys *undrawn = lfirst(cell);
		int64 next_key = Min(key_of(subject, undrawn), PG_INT64_MAX - 1) + 1;

		appendStringInfo(
			sql, "%s%s", sql->len > 0 ? " " : "",
			remedy_call("skgen_advance", subject->name,
						psprintf("%lld, %lld", (long long) undrawn->partition,
								 (long long) next_key)));
	}
	return sql->data;
}

static void
report_behind(const Subject *subject, const Place *place, const List *behind,
			  bool has_strays)
{
	const UndrawnKeys *lowest = linitial(behind);
	Progress progress = subject_progress(subject, lowest->partition);
	int64 next_key = progress.range.first_key + progress.used;
	const char *others =
		list_length(behind) == 1
			? ""
			: psprintf(" In all, %d partitions are behind.", list_length(behind));

	subject_report(
		subject, place, "behind",
		psprintf("Key %lld is stored, but partition %lld goes on from %lld.%s",
				 (long long) key_of(subject, lowest), (long long) lowest->partition,
				 (long long) next_key, others),
		has_strays ? advancing(subject, behind) : synchronizing(subject, place));
}

static void
report_without_keys(const Subject *subject, const Place *place, bool is_behind,
					bool has_strays)
{
	const char *ask = "-- Call skgen_check() as a role that may read every row.";

	if (is_behind)
		subject_report(subject, place, "behind",
					   "A stored key is ahead of its partition.",
					   has_strays ? ask : synchronizing(subject, place));
	if (has_strays)
		subject_report(subject, place, "stray_key",
					   "A stored key is at the far end of its partition.", ask);
}

static int
compare_undrawn(const ListCell *a, const ListCell *b)
{
	int64 left = ((const UndrawnKeys *) lfirst(a))->partition;
	int64 right = ((const UndrawnKeys *) lfirst(b))->partition;

	return (left > right) - (left < right);
}

void
check_stored_keys(const Subject *subject, const Column *column, Snapshot snapshot)
{
	const Place *place = &column->place;
	Search search = {subject, type_ceiling(column->key.type), NULL,
					 CurrentMemoryContext};
	bool may_read = may_read_every_row(place);
	List *behind = NIL;
	List *strays = NIL;
	HASH_SEQ_STATUS scan;
	UndrawnKeys *undrawn;
	ListCell *cell;

	if (!may_read && !caller_monitors() &&
		!has_privs_of_role(GetUserId(), place->owner))
		return;
	foreach (cell, column->members)
		search_table(&search, lfirst(cell), snapshot);
	if (search.found == NULL)
		return;

	hash_seq_init(&scan, search.found);
	while ((undrawn = hash_seq_search(&scan)) != NULL)
	{
		if (undrawn->nth > 0)
			behind = lappend(behind, undrawn);
		if (undrawn->nth_stray > 0)
			strays = lappend(strays, undrawn);
	}
	if (!may_read)
	{
		report_without_keys(subject, place, behind != NIL, strays != NIL);
		return;
	}

	list_sort(behind, compare_undrawn);
	if (behind != NIL)
		report_behind(subject, place, behind, strays != NIL);
	foreach (cell, strays)
		report_stray(subject, column, lfirst(cell));
}
