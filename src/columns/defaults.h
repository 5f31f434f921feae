/*
 * defaults.h
 *		The keyspace that a default draws from.
 */
#ifndef SKGEN_DEFAULTS_H
#define SKGEN_DEFAULTS_H

#include "access/attnum.h"
#include "utils/relcache.h"

extern const char *default_keyspace(Relation table, AttrNumber column);

#endif /* SKGEN_DEFAULTS_H */
