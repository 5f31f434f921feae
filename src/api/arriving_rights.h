/*
 * arriving_rights.h
 *		The owner and grantees that a keyspace's row brings from outside.
 */
#ifndef SKGEN_ARRIVING_RIGHTS_H
#define SKGEN_ARRIVING_RIGHTS_H

#include "catalog/keyspace_row.h"

extern void arriving_rights_declare(Keyspace *keyspace, HeapTuple row,
									TupleDesc columns);
extern void arriving_rights_apply(const Keyspace *keyspace, HeapTuple row,
								  TupleDesc columns);

#endif /* SKGEN_ARRIVING_RIGHTS_H */
