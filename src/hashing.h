/*
 * hashing.h
 *		Hashing of integers in which all 64 bits count.
 *
 * PostgreSQL's hashint8() and its extended form XOR the two halves first, so 4
 * and 8589934598 collide, and so do most keys of different partitions.
 */
#ifndef SKGEN_HASHING_H
#define SKGEN_HASHING_H

/* Each step can be undone, so two values never give one hash the same successor. */
static inline uint64
hash_add(uint64 hash, uint64 value)
{
	hash = (hash + value + 1) * UINT64CONST(0x9E3779B97F4A7C15);
	hash = (hash ^ (hash >> 32)) * UINT64CONST(0xD6E8FEB86659FD93);
	return hash ^ (hash >> 32);
}

#endif /* SKGEN_HASHING_H */
