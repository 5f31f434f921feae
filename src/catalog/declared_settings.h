/*
 * declared_settings.h
 *		A keyspace's settings as the options of its declaration.
 */
#ifndef SKGEN_DECLARED_SETTINGS_H
#define SKGEN_DECLARED_SETTINGS_H

#include "nodes/pg_list.h"

#include "catalog/settings.h"

/* The options are DefElems with string values. */
extern List *settings_to_options(const Keyspace *keyspace);
extern Keyspace settings_from_options(const char *name, List *options);

#endif /* SKGEN_DECLARED_SETTINGS_H */
