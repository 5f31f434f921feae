/*
 * problems.h
 *		The searches that skgen_check() makes of each subject.
 */
#ifndef SKGEN_PROBLEMS_H
#define SKGEN_PROBLEMS_H

#include "utils/snapshot.h"

#include "check/subject.h"

/* missing_keyspace and no_right */
extern void check_access(const Subject *subject, const Column *column);

/* These need the subject's progress. */

/* behind and stray_key */
extern void check_stored_keys(const Subject *subject, const Column *column,
							  Snapshot snapshot);

/* narrow_column and nearly_full */
extern void check_width(const Subject *subject, const Column *column);
extern void check_fullness(const Subject *subject);

/* hash_collisions */
extern void check_hashing(const Subject *subject);

#endif /* SKGEN_PROBLEMS_H */
