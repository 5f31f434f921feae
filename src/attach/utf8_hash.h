/*
 * utf8_hash.h
 *		The hash that a value would have in a UTF8 database.
 */
#ifndef SKGEN_UTF8_HASH_H
#define SKGEN_UTF8_HASH_H

typedef struct Utf8Hasher Utf8Hasher;

extern Utf8Hasher *utf8_hasher_for(Oid type, Oid collation);
extern uint64 utf8_hash(const Utf8Hasher *hasher, Datum value, uint64 seed);

#endif /* SKGEN_UTF8_HASH_H */
