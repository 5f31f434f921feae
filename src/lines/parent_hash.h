/*
 * parent_hash.h
 *		A hash that equal parents share, and different ones do not.
 */
#ifndef SKGEN_PARENT_HASH_H
#define SKGEN_PARENT_HASH_H

#include "access/tupdesc.h"
#include "nodes/pg_list.h"

typedef struct ParentHasher ParentHasher;

extern ParentHasher *parent_hasher_create(TupleDesc table, List *columns, uint64 seed);
extern uint64 parent_hash(const ParentHasher *hasher, const Datum *parent);

#endif /* SKGEN_PARENT_HASH_H */
