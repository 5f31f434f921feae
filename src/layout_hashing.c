/*
 * layout_hashing.c
 *		Which partition sizes give keys that PostgreSQL hashes well.
 *
 * PostgreSQL folds a bigint to 32 bits, as low half XOR high half, before it
 * hashes it.  If a few partitions add up to nearly a multiple of 2^32, their
 * keys fold onto the same values, and hash joins, hash aggregates and hash
 * indexes walk long chains.
 *
 * We judge a size by folding an imaginary table that has the first keys of
 * several partitions.  An aligned stretch of 2^n keys folds onto an aligned
 * stretch of 2^n values, so it is enough to fold one key of each stretch.
 */
#include "postgres.h"

#include "layout.h"

/* Tables are tried with 2, 4, 8 and so on partitions, up to 2^this. */
#define MAX_PARTITION_BITS 20

/* A table is cut into at least 2^this stretches, to see those that half overlap. */
#define MIN_STRETCH_BITS 10

/* How many keys share a hash, on average, in a table of 2^row_bits rows. */
static double
keys_per_hash(uint64 size, int partition_bits, int row_bits)
{
	int count_bits = Max(partition_bits, MIN_STRETCH_BITS);
	int length_bits = row_bits - count_bits;
	uint32 stretches = (uint32) 1 << count_bits;
	uint32 distinct = 0;
	uint8 *seen;

	/* The high half is 0 throughout.  Partitions too small for the rows end here. */
	if (size <= (UINT64CONST(1) << (32 - partition_bits)))
		return 1;

	seen = palloc0(((Size) 1 << (32 - length_bits)) / BITS_PER_BYTE);
	for (uint32 i = 0; i < stretches; i++)
	{
		uint64 partition = i % ((uint32) 1 << partition_bits);
		uint64 key = partition * size + ((uint64) (i >> partition_bits) << length_bits);
		uint32 folded = (uint32) (key ^ (key >> 32)) >> length_bits;
		uint8 bit = 1 << (folded % BITS_PER_BYTE);

		distinct += (seen[folded / BITS_PER_BYTE] & bit) == 0;
		seen[folded / BITS_PER_BYTE] |= bit;
	}
	pfree(seen);
	return (double) stretches / distinct;
}

/* Does any table of up to so many partitions have more than "limit" keys a hash? */
static bool
exceeds(int64 size, int64 partitions, int row_bits, double limit)
{
	partitions = Min(partitions, PG_INT64_MAX / size);
	for (int bits = 1; bits <= MAX_PARTITION_BITS && (partitions >> bits) > 0; bits++)
		if (keys_per_hash(size, bits, row_bits) > limit)
			return true;
	return false;
}

/*
 * Is it bad enough to tell the user?  Chains of up to four keys cost a join
 * little, and a table of 2^26 rows shows the sizes that are only near a bad one.
 */
bool
layout_hashes_badly(int64 size, int64 partitions)
{
	return exceeds(size, partitions, 26, 4);
}

/* The next number down that has three significant digits. */
static int64
round_number_below(int64 number)
{
	int64 unit = 1;

	while ((number - 1) / unit >= 1000)
		unit *= 10;
	return (number - 1) / unit * unit;
}

/*
 * The limit if it hashes well, else the largest round size below it that does.
 *
 * Our own choice has to last, however the keyspace grows and fills, so the test
 * is stricter.  In a table of 2^28 rows, random keys come to 1.03 a hash.
 */
int64
layout_size_at_most(int64 limit)
{
	int64 size = limit;

	while (exceeds(size, PG_INT64_MAX, 28, 1.1))
		size = round_number_below(size);
	return size;
}
