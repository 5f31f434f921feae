/*
 * reach.c
 *		Whether a table suits the partitions that its strategy can choose.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "attach/reach.h"
#include "integers.h"

/* The partitions that the rows of an attached table are expected to use. */
typedef struct Reach
{
	int64 first;
	int64 last;
	bool open_ended; /* the rows may choose any beyond these as well */
} Reach;

static int64
column_maximum(Oid table, AttrNumber column)
{
	Oid type = getBaseType(get_atttype(table, column));

	return type == INT2OID	 ? PG_INT16_MAX
		   : type == INT4OID ? PG_INT32_MAX
							 : PG_INT64_MAX;
}

static Reach
reach_of(const Attachment *attachment, const Layout *layout, const Keyspace *followed)
{
	Reach reach = {layout->first_partition, layout_last_partition(layout), false};

	if (followed != NULL && layout_is_fixed(&followed->layout))
	{
		reach.first = Max(reach.first, followed->layout.first_partition);
		reach.last = Min(reach.last, layout_last_partition(&followed->layout));
	}
	else if (!layout_is_fixed(layout))
	{
		/* We cannot know how many there will be, but a strategy is for several. */
		reach.open_ended =
			attachment->strategy != STRATEGY_ROUND_ROBIN && reach.last > reach.first;
		reach.last = reach.open_ended ? reach.first + 1 : reach.first;
	}

	if (attachment->strategy == STRATEGY_PARTITION_FROM)
		reach.last = Min(reach.last, column_maximum(attachment->table,
													linitial_int(attachment->sources)));
	return reach;
}

static void
refuse_column(const Attachment *attachment, AttrNumber column, int64 partition,
			  int64 value, const char *remedy)
{
	ereport(
		ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		errmsg(
			"column \"%s\" of table \"%s\" is too narrow for partition %lld of keyspace \"%s\"",
			get_attname(attachment->table, column, false),
			get_rel_name(attachment->table), (long long) partition,
			attachment->keyspace),
		errdetail("It is of type %s, and would have to hold %lld.",
				  format_type_be(get_atttype(attachment->table, column)),
				  (long long) value),
		errhint("Make the column a bigint, or %s.", remedy));
}

/* A partition that fits only in part works until then, and skgen_check watches it. */
static void
check_widths(const Attachment *attachment, const Layout *layout, Reach reach)
{
	int64 maximum = column_maximum(attachment->table, attachment->key_column);
	KeyRange range;

	if (layout_range(layout, reach.last, &range) && range.first_key > maximum)
		refuse_column(
			attachment, attachment->key_column, reach.last, range.first_key,
			psprintf("use a keyspace with key_bits => %d%s",
					 maximum == PG_INT16_MAX ? 15 : 31,
					 layout_is_fixed(layout) ? "" : " and a small partition_size"));
	if (layout_range(layout, reach.first, &range) &&
		range_last_key(range) < -maximum - 1)
		refuse_column(attachment, attachment->key_column, reach.first,
					  range_last_key(range),
					  "use a keyspace with a higher minimum_value");

	if (attachment->partition_column != InvalidAttrNumber &&
		reach.last > column_maximum(attachment->table, attachment->partition_column))
		refuse_column(attachment, attachment->partition_column, reach.last, reach.last,
					  "use a keyspace with lower partition numbers");
}

static void
check_hashing(const Keyspace *keyspace, Reach reach)
{
	const Layout *layout = &keyspace->layout;
	int64 last = reach.open_ended ? layout_last_partition(layout) : reach.last;

	if (last <= reach.first ||
		!layout_hashes_badly(layout->partition_size,
							 Min(last - reach.first, MAX_FIXED_PARTITIONS) + 1))
		return;

	ereport(
		NOTICE,
		errmsg("keys from many partitions of keyspace \"%s\" hash badly",
			   keyspace->name),
		errdetail(
			"With partition_size %lld they share few hashes, which slows hash joins, GROUP BY and hash indexes.",
			(long long) layout->partition_size),
		layout_is_fixed(layout)
			? errhint(
				  "Use a keyspace that was created with the default partition_size.")
			: errhint(
				  "Give skgen_create partition_size => %lld, or give it to skgen_alter and call skgen_new_run.",
				  (long long) (layout->partition_size == DEFAULT_OPEN_SIZE
								   ? DEFAULT_FIXED_SIZE
								   : layout_size_at_most(layout->partition_size))));
}

/* "followed" is the keyspace whose keys decide the partition, if there is one. */
void
reach_check(const Attachment *attachment, const Keyspace *keyspace,
			const Keyspace *followed)
{
	Reach reach = reach_of(attachment, &keyspace->layout, followed);

	check_widths(attachment, &keyspace->layout, reach);
	check_hashing(keyspace, reach);
}
