/*
 * layout.c
 *		The key arithmetic.  No server state.
 *
 * The starting value may be negative, so the distance from it to a key can
 * pass 2^63.  Distances are therefore unsigned, where they always fit.
 */
#include "postgres.h"

#include "layout.h"

/* The largest key that key_bits allows. */
int64
layout_ceiling(const Layout *layout)
{
	return PG_INT64_MAX >> (63 - layout->key_bits);
}

/* How many keys lie between the starting value and the ceiling. */
static uint64
room(const Layout *layout)
{
	int64 ceiling = layout_ceiling(layout);

	if (layout->starting_value >= ceiling)
		return 0;
	return (uint64) ceiling - (uint64) layout->starting_value;
}

/* The largest partition_size at which a fixed layout fits, perhaps 0. */
static uint64
largest_size(const Layout *layout)
{
	return room(layout) / ((uint64) layout->first_partition + layout->partitions);
}

/* What is wrong with the settings that the others are measured by, or NULL. */
static const char *
frame_fault(const Layout *layout)
{
	if (layout->key_bits < 1 || layout->key_bits > 63)
		return "key_bits must be between 1 and 63.";
	if (layout->first_partition < 0)
		return "first_partition must not be negative.";
	if (layout->partitions < 0 || layout->partitions > MAX_FIXED_PARTITIONS)
		return psprintf("partitions must be between 1 and %d.", MAX_FIXED_PARTITIONS);
	return NULL;
}

/* The partition_size for a layout that was given none. */
int64
layout_default_size(const Layout *layout)
{
	uint64 largest;

	if (!layout_is_fixed(layout))
		return DEFAULT_OPEN_SIZE;
	if (frame_fault(layout) != NULL)
		return DEFAULT_FIXED_SIZE;

	largest = Max(largest_size(layout), 1);
	if (largest >= (uint64) DEFAULT_FIXED_SIZE)
		return DEFAULT_FIXED_SIZE;

	/* Keys that span 32 bits hash well at any size, and there are none to spare. */
	if (room(layout) <= PG_UINT32_MAX)
		return (int64) largest;
	return layout_size_at_most((int64) largest);
}

/* Why the layout cannot work, as a sentence, or NULL if it can. */
const char *
layout_fault(const Layout *layout)
{
	const char *fault = frame_fault(layout);

	if (fault != NULL)
		return fault;
	if (layout->partition_size < 1)
		return "partition_size must be at least 1.";
	if (room(layout) == 0)
		return psprintf("No key above the starting value %lld fits in %d bits.",
						(long long) layout->starting_value, layout->key_bits);

	if (layout_is_fixed(layout))
	{
		if (layout->first_partition > PG_INT64_MAX - (layout->partitions - 1) ||
			(uint64) layout->partition_size > largest_size(layout))
			return psprintf(
				"%lld partitions of %lld keys, numbered from %lld and starting above %lld, do not fit in %d bits.",
				(long long) layout->partitions, (long long) layout->partition_size,
				(long long) layout->first_partition, (long long) layout->starting_value,
				layout->key_bits);
	}
	else if (layout->first_partition > layout_last_partition(layout))
		return psprintf("The first key of partition %lld does not fit in %d bits.",
						(long long) layout->first_partition, layout->key_bits);
	return NULL;
}

int64
layout_last_partition(const Layout *layout)
{
	uint64 last;

	if (layout_is_fixed(layout))
		return layout->first_partition + (layout->partitions - 1);

	last = (room(layout) - 1) / layout->partition_size;
	return (int64) Min(last, (uint64) PG_INT64_MAX);
}

/* The keys of a partition; false if the layout has no such partition. */
pg_attribute_hot bool
layout_range(const Layout *layout, int64 partition, KeyRange *range)
{
	uint64 below;

	if (partition < layout->first_partition ||
		partition > layout_last_partition(layout))
		return false;

	below = (uint64) partition * layout->partition_size;
	range->first_key = (int64) ((uint64) layout->starting_value + 1 + below);
	range->capacity =
		(int64) Min(room(layout) - below, (uint64) layout->partition_size);
	return true;
}

/* The partition of a key; false if the key is in none. */
bool
layout_locate(const Layout *layout, int64 key, int64 *partition)
{
	uint64 found;

	if (key <= layout->starting_value || key > layout_ceiling(layout))
		return false;

	found =
		((uint64) key - (uint64) layout->starting_value - 1) / layout->partition_size;
	if (found < (uint64) layout->first_partition ||
		found > (uint64) layout_last_partition(layout))
		return false;

	*partition = (int64) found;
	return true;
}
