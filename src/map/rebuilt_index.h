/*
 * rebuilt_index.h
 *		Finds an index while REINDEX CONCURRENTLY is replacing it.
 */
#ifndef SKGEN_REBUILT_INDEX_H
#define SKGEN_REBUILT_INDEX_H

#include "utils/relcache.h"

extern Oid table_of_index(Oid index);
extern Oid valid_copy_of_index(Oid index);
extern List *distinct_valid_indexes(Oid table);
extern Oid partition_of_index(Relation partition, Oid parent_index);

#endif /* SKGEN_REBUILT_INDEX_H */
