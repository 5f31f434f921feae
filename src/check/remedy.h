/*
 * remedy.h
 *		Writing the SQL that mends a problem.
 */
#ifndef SKGEN_REMEDY_H
#define SKGEN_REMEDY_H

#include "check/subject.h"

extern const char *remedy_function(const char *name);
extern char *remedy_call(const char *function, const char *keyspace,
						 const char *more_arguments);
extern char *remedy_place(const Place *place);
extern char *remedy_join(const char *first, const char *second);
extern const char *remedy_instead_of_widening(const Place *place);
extern char *remedy_widen(const Place *place);

#endif /* SKGEN_REMEDY_H */
