/*
 * defaults.h
 *		The keyspaces that a default names.
 */
#ifndef SKGEN_DEFAULTS_H
#define SKGEN_DEFAULTS_H

#include "nodes/primnodes.h"
#include "utils/relcache.h"

extern const char *literal_first_argument(const FuncExpr *call);
extern List *keyspaces_named_in(Node *expression);
extern const char *keyspace_drawn_by(Node *expression);
extern const char *default_keyspace(Relation table, AttrNumber column);

#endif /* SKGEN_DEFAULTS_H */
