/*
 * index_choice.h
 *		Which table and which of its indexes a call of skgen_map means.
 */
#ifndef SKGEN_INDEX_CHOICE_H
#define SKGEN_INDEX_CHOICE_H

#include "fmgr.h"
#include "utils/relcache.h"

/* skgen_map's values follow the table and the key column. */
#define FIRST_MAP_VALUE 2

extern Relation open_mapped_table(Oid table_or_index, const char *key_column,
								  FunctionCallInfo call, Oid *index);
extern Oid named_natural_index(Oid index, AttrNumber key_attnum,
							   const char *key_column);
extern Oid only_natural_index(Relation table, AttrNumber key_attnum,
							  const char *key_column);

extern List *index_terms(Relation index);
extern List *columns_of(List *terms);

#endif /* SKGEN_INDEX_CHOICE_H */
