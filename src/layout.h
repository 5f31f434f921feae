/*
 * layout.h
 *		The key arithmetic.
 */
#ifndef SKGEN_LAYOUT_H
#define SKGEN_LAYOUT_H

/* An open keyspace gives the numbers of StreamSets and Spark, which hash badly. */
#define DEFAULT_OPEN_SIZE (INT64CONST(1) << 33)
#define DEFAULT_FIXED_SIZE INT64CONST(10000000000)
#define MAX_FIXED_PARTITIONS PG_INT32_MAX

/* key = starting_value + 1 + partition * partition_size + n */
typedef struct Layout
{
	int64 starting_value;
	int64 partition_size;
	int64 first_partition;
	int64 partitions; /* 0 in an open keyspace */
	int32 key_bits;
} Layout;

/* The keys of one partition. */
typedef struct KeyRange
{
	int64 first_key;
	int64 capacity; /* below partition_size where key_bits cuts it short */
} KeyRange;

static inline bool
layout_is_fixed(const Layout *layout)
{
	return layout->partitions != 0;
}

static inline int64
range_last_key(KeyRange range)
{
	return range.first_key + (range.capacity - 1);
}

extern int64 layout_ceiling(const Layout *layout);
extern int64 layout_default_size(const Layout *layout);
extern const char *layout_fault(const Layout *layout);

/* In layout_hashing.c. */
extern bool layout_hashes_badly(int64 size, int64 partitions);
extern int64 layout_size_at_most(int64 limit);

/* These need a layout that has no fault. */
extern int64 layout_last_partition(const Layout *layout);
extern bool layout_range(const Layout *layout, int64 partition, KeyRange *range);
extern bool layout_locate(const Layout *layout, int64 key, int64 *partition);

#endif /* SKGEN_LAYOUT_H */
