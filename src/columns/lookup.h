/*
 * lookup.h
 *		Finding columns by name and by number.
 */
#ifndef SKGEN_LOOKUP_H
#define SKGEN_LOOKUP_H

#include "access/attnum.h"
#include "utils/relcache.h"

extern const char *column_name_of(Relation table, AttrNumber number);
extern AttrNumber column_in(Oid other_table, Relation table, AttrNumber number);
extern AttrNumber column_named(Oid table, const char *name);
extern AttrNumber key_column_named(Oid table, const char *name);

#endif /* SKGEN_LOOKUP_H */
