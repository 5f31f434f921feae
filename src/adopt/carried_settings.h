/*
 * carried_settings.h
 *		What an adopted column's key check says about its keyspace.
 */
#ifndef SKGEN_CARRIED_SETTINGS_H
#define SKGEN_CARRIED_SETTINGS_H

#include "catalog/keyspace.h"

extern char *carried_setting(const char *settings, const char *name);
extern Keyspace carried_keyspace(const char *name, const char *settings, Oid type);
extern char *carried_settings_of(const Keyspace *keyspace);
extern int key_bits_of(Oid type);

#endif /* SKGEN_CARRIED_SETTINGS_H */
