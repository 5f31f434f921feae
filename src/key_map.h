/*
 * key_map.h
 *		A hash table in backend memory, keyed by a 64-bit number.
 */
#ifndef SKGEN_KEY_MAP_H
#define SKGEN_KEY_MAP_H

typedef struct KeyMapEntry
{
	int64 number;
	union
	{
		int64 key;
		void *pointer;
	};
	char status;
} KeyMapEntry;

#define SH_PREFIX key_map
#define SH_ELEMENT_TYPE KeyMapEntry
#define SH_KEY_TYPE int64
#define SH_KEY number
#define SH_HASH_KEY(table, number)                                                     \
	((uint32) (((uint64) (number) *UINT64CONST(0x9E3779B97F4A7C15)) >> 32))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

#endif /* SKGEN_KEY_MAP_H */
