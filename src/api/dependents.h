/*
 * dependents.h
 *		What uses a keyspace.
 */
#ifndef SKGEN_DEPENDENTS_H
#define SKGEN_DEPENDENTS_H

extern void dependents_refuse_drop(const char *keyspace);

#endif /* SKGEN_DEPENDENTS_H */
