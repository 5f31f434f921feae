/*
 * room.c
 *		Finds the partitions and columns that are running out of keys, and the
 *		layouts that hash badly.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_partitioned_table.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "check/problems.h"
#include "check/remedy.h"
#include "draw/local_partitions.h"
#include "stored/key_values.h"

#define NEARLY_FULL 0.8

/* How full a partition is, counting only the keys up to a ceiling that it reaches. */
static double
fullness(const Layout *layout, Progress progress, int64 ceiling)
{
	KeyRange range = progress.range;
	double earlier = 0;

	/* Where no new run can make room, the keys of earlier runs are used ones. */
	if (!layout_is_fixed(layout) && progress.partition == layout->first_partition &&
		range_last_key(range) >= ceiling && range.first_key > 1)
		earlier = (double) (range.first_key - 1);
	return Min(1, (earlier + (double) progress.used) /
					  (earlier + (double) tail_of(range, ceiling).end));
}

/* The highest partition that a column's inserts can be expected to draw from. */
static int64
last_partition_of(const Subject *subject, const Column *column, const Layout *layout)
{
	int64 last = layout->first_partition;

	if (column->use == USE_ONE_PARTITION)
		last = Max(last, column->partition);
	else if (layout_is_fixed(layout))
		last = PG_INT64_MAX;
	else if (subject->used_count > 0 && (column->use != USE_IN_TURN ||
										 !local_partitions_are_all(subject->keyspace)))
		last = subject->used[subject->used_count - 1].partition;
	return Min(last, layout_last_partition(layout));
}

/* The highest key that a column can hold.  A numeric may have few digits. */
static int64
ceiling_of(const Place *place)
{
	int32 typmod = place->typmod;
	Oid type = getBaseTypeAndTypmod(place->type, &typmod);
	int64 ceiling = 0;
	int digits;

	if (type != NUMERICOID || typmod < VARHDRSZ)
		return type_ceiling(type);

	/* The precision less the scale, which has 11 bits and a sign; see numeric.c. */
	typmod -= VARHDRSZ;
	digits = (typmod >> 16) - (((typmod & 0x7ff) ^ 1024) - 1024);
	if (digits > 18)
		return PG_INT64_MAX;
	while (digits-- > 0)
		ceiling = ceiling * 10 + 9;
	return ceiling;
}

/* A column and the foreign keys that copy it. */
static List *
places_of(const Column *column)
{
	return lcons(unconstify(Place *, &column->place), list_copy(column->referrers));
}

static void
check_place(const Subject *subject, const Place *place, Progress top)
{
	const Layout *layout = &subject->keyspace->layout;
	int64 ceiling = ceiling_of(place);
	int64 next_key = top.range.first_key + Min(top.used, top.range.capacity - 1);
	const char *problem = "narrow_column";
	const char *type = format_type_with_typemod(place->type, place->typmod);
	const char *detail;
	const char *obstacle;

	if (top.range.first_key > ceiling || next_key < -ceiling - 1)
		detail = psprintf("Type %s cannot hold %lld, the next key of partition %lld.",
						  type, (long long) next_key, (long long) top.partition);
	else if (range_last_key(top.range) > ceiling &&
			 fullness(layout, top, ceiling) >= NEARLY_FULL)
	{
		problem = "nearly_full";
		detail = psprintf("Type %s ends at %lld, and partition %lld goes on from %lld.",
						  type, (long long) ceiling, (long long) top.partition,
						  (long long) next_key);
	}
	else
		return;

	obstacle = remedy_instead_of_widening(place);
	subject_report(subject, place, problem, detail,
				   obstacle != NULL ? obstacle : remedy_widen(place));
}

/* A partition that fits only in part is fine until that part is nearly full. */
void
check_width(const Subject *subject, const Column *column)
{
	Progress top = subject_progress(
		subject, last_partition_of(subject, column, &subject->keyspace->layout));
	List *places = places_of(column);
	ListCell *cell;

	foreach (cell, places)
		check_place(subject, lfirst(cell), top);
}

/* Widens the columns that another layout would outgrow, unless one has an obstacle. */
static const char *
widening_for(const Subject *subject, const Layout *layout, const char **obstacle)
{
	StringInfo sql = makeStringInfo();
	ListCell *cell;

	foreach (cell, subject->columns)
	{
		const Column *column = lfirst(cell);
		List *places = column->holds_keys ? places_of(column) : NIL;
		KeyRange range;
		ListCell *place;

		layout_range(layout, last_partition_of(subject, column, layout), &range);
		foreach (place, places)
		{
			if (ceiling_of(lfirst(place)) >= range_last_key(range))
				continue;
			if ((*obstacle = remedy_instead_of_widening(lfirst(place))) != NULL)
				return NULL;
			appendStringInfo(sql, "%s%s", sql->len > 0 ? " " : "",
							 remedy_widen(lfirst(place)));
		}
	}
	return sql->data;
}

/*
 * Puts what another layout takes before the statements that bring it about: more
 * key_bits, unless it has a whole partition of that number, and wider columns.
 */
static const char *
moving_to(const Subject *subject, Layout layout, int64 partition,
		  const char *statements)
{
	const char *obstacle = NULL;
	const char *widening;
	KeyRange range;

	if (layout_fault(&layout) != NULL || !layout_range(&layout, partition, &range) ||
		range.capacity < layout.partition_size)
		layout.key_bits = 63;
	if (layout_fault(&layout) != NULL || !layout_range(&layout, partition, &range) ||
		range.capacity < layout.partition_size)
		return "-- No bigint is left above these keys. Move to a new keyspace.";

	widening = widening_for(subject, &layout, &obstacle);
	if (obstacle != NULL)
		return obstacle;
	if (layout.key_bits != subject->keyspace->layout.key_bits)
		statements = remedy_join(
			remedy_call("skgen_alter", subject->name, "key_bits => 63"), statements);
	return remedy_join(widening, statements);
}

/* A new run with that partition_size, or with the one that is due if it is 0. */
static const char *
new_run(const Subject *subject, int64 partition, int64 size)
{
	const Keyspace *keyspace = subject->keyspace;
	int64 offset = progress_of_run(keyspace).last_offset;
	Layout next = keyspace_next_layout(keyspace, offset);
	const char *sql = remedy_call("skgen_new_run", subject->name, "");

	if (!local_partitions_are_all(keyspace))
		return "-- Stop the other servers that draw, and start a new run.";
	if (offset >= keyspace->maximum_value && !keyspace->cycle)
		return "-- Raise maximum_value, and start a new run.";
	if (size != 0)
	{
		next.partition_size = size;
		sql = remedy_join(
			remedy_call("skgen_alter", subject->name,
						psprintf("partition_size => %lld", (long long) size)),
			sql);
	}
	return moving_to(subject, next, partition, sql);
}

static void
report_full(const Subject *subject, Progress progress, double share, const char *remedy)
{
	subject_report(subject, subject_only_place(subject), "nearly_full",
				   psprintf("Partition %lld is %d%% used, and has %lld keys left.",
							(long long) progress.partition, (int) (share * 100),
							(long long) (progress.range.capacity - progress.used)),
				   remedy);
}

/* An imported key can move any partition, but an adopted column draws from one. */
static bool
is_drawn_from(const Subject *subject, int64 partition)
{
	ListCell *cell;

	if (subject->keyspace->kind != KIND_ADOPTED ||
		!local_partitions_are_all(subject->keyspace))
		return true;
	foreach (cell, subject->columns)
	{
		const Column *column = lfirst(cell);

		if (column->use == USE_ANY_PARTITION ||
			(column->use == USE_ONE_PARTITION && column->partition == partition))
			return true;
	}
	return partition == subject->keyspace->layout.first_partition;
}

/* One remedy serves all partitions, so one row tells of the fullest. */
static void
check_open(const Subject *subject)
{
	const Layout *layout = &subject->keyspace->layout;
	int64 ceiling = layout_ceiling(layout);
	Progress fullest = subject_progress(subject, layout->first_partition);
	Layout wider = *layout;
	Progress widened;

	for (int64 i = 0; i < subject->used_count; i++)
		if (fullness(layout, subject->used[i], ceiling) >
				fullness(layout, fullest, ceiling) &&
			is_drawn_from(subject, subject->used[i].partition))
			fullest = subject->used[i];
	if (fullness(layout, fullest, ceiling) < NEARLY_FULL)
		return;

	/* If key_bits cuts the partition short, more of them may be all that it takes. */
	wider.key_bits = 63;
	widened = fullest;
	layout_range(&wider, fullest.partition, &widened.range);
	report_full(subject, fullest, fullness(layout, fullest, ceiling),
				fullness(&wider, widened, PG_INT64_MAX) < NEARLY_FULL
					? moving_to(subject, *layout, fullest.partition, "")
					: new_run(subject, fullest.partition, 0));
}

/* Would skgen_create_partitions have made the table's partitions? */
static bool
is_partitioned_to_match(const Column *column)
{
	HeapTuple row =
		SearchSysCacheCopy1(PARTRELID, ObjectIdGetDatum(column->place.table));
	Form_pg_partitioned_table form;

	if (!HeapTupleIsValid(row))
		return false;
	form = (Form_pg_partitioned_table) GETSTRUCT(row);
	if (form->partnatts != 1 || form->partattrs.values[0] == InvalidAttrNumber)
		return false;
	if (form->partstrat == PARTITION_STRATEGY_RANGE)
		return form->partattrs.values[0] == column->place.number;
	return form->partstrat == PARTITION_STRATEGY_LIST && column->attachment != NULL &&
		   form->partattrs.values[0] == column->attachment->partition_column;
}

static const char *
doubling(const Subject *subject)
{
	Layout next = subject->keyspace->layout;
	StringInfo sql = makeStringInfo();
	ListCell *cell;

	if (subject->keyspace->kind == KIND_ADOPTED)
		return "-- It ends at its sequence's MAXVALUE. If the keys above are free, add partitions.";

	next.partitions *= 2;
	appendStringInfoString(
		sql, remedy_call("skgen_alter", subject->name,
						 psprintf("partitions => %lld", (long long) next.partitions)));
	foreach (cell, subject->columns)
	{
		const Column *column = lfirst(cell);

		if (column->holds_keys && is_partitioned_to_match(column))
			appendStringInfo(sql, " SELECT %s(%s, %s);",
							 remedy_function("skgen_create_partitions"),
							 quote_literal_cstr(column->place.table_name),
							 quote_literal_cstr(subject->name));
	}
	return moving_to(subject, next, next.first_partition, sql->data);
}

/* Round-robin passes full partitions by, so then only their sum matters. */
static bool
only_takes_turns(const Subject *subject)
{
	bool takes_turns = false;
	ListCell *cell;

	foreach (cell, subject->columns)
	{
		const Column *column = lfirst(cell);

		if (column->use == USE_ONE_PARTITION || column->use == USE_ANY_PARTITION)
			return false;
		takes_turns |= column->use == USE_IN_TURN && column->holds_keys;
	}
	return takes_turns && local_partitions_are_all(subject->keyspace);
}

static void
check_fixed(const Subject *subject)
{
	const Layout *layout = &subject->keyspace->layout;
	bool takes_turns = only_takes_turns(subject);
	double share_of_all = 0;

	for (int64 i = 0; i < subject->used_count; i++)
	{
		double share = fullness(layout, subject->used[i], PG_INT64_MAX);

		share_of_all += share / (double) layout->partitions;
		if (share >= NEARLY_FULL && !takes_turns)
			report_full(
				subject, subject->used[i], share,
				"-- Send its new rows to another partition. skgen_alter adds more.");
	}
	if (share_of_all >= NEARLY_FULL && takes_turns)
		subject_report(
			subject, subject_only_place(subject), "nearly_full",
			psprintf("%d%% of all its keys are used.", (int) (share_of_all * 100)),
			doubling(subject));
}

void
check_fullness(const Subject *subject)
{
	if (layout_is_fixed(&subject->keyspace->layout))
		check_fixed(subject);
	else
		check_open(subject);
}

void
check_hashing(const Subject *subject)
{
	const Layout *layout = &subject->keyspace->layout;
	int64 size = layout->partition_size;
	int64 count = layout_is_fixed(layout) ? layout->partitions : subject->used_count;

	if (count < 2 || !layout_hashes_badly(size, count))
		return;
	subject_report(
		subject, subject_only_place(subject), "hash_collisions",
		psprintf(
			"The keys of %lld partitions of size %lld share few hashes, which slows hash joins, GROUP BY and hash indexes.",
			(long long) count, (long long) size),
		layout_is_fixed(layout)
			? "-- A fixed keyspace keeps its size. Draw from a new one above it, with the default size."
			: new_run(subject, subject->used[count - 1].partition,
					  size == DEFAULT_OPEN_SIZE ? DEFAULT_FIXED_SIZE
												: layout_size_at_most(size)));
}
