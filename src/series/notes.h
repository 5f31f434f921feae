/*
 * notes.h
 *		Does this database know all the numbers that a series has given?
 */
#ifndef SKGEN_NOTES_H
#define SKGEN_NOTES_H

#include "catalog/keyspace.h"

extern void notes_begin(const Keyspace *series);
extern void notes_require_trust(const Keyspace *series);
extern void notes_vouch(const Keyspace *series);
extern void notes_doubt(const Keyspace *series);
extern bool notes_show_numbering(const Keyspace *series);
extern void notes_announce_change(void);
extern bool subscriptions_lack_numbers(void);
extern void notes_init(void);

#endif /* SKGEN_NOTES_H */
