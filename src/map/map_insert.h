/*
 * map_insert.h
 *		Inserting the row of a natural key without starting a statement.
 */
#ifndef SKGEN_MAP_INSERT_H
#define SKGEN_MAP_INSERT_H

#include "map/map_probe.h"

typedef struct Inserter Inserter;

extern bool inserter_can_serve(const NaturalKey *natural);
extern Inserter *inserter_create(const NaturalKey *natural, Probe *probe);
extern int64 inserter_add(Inserter *inserter, TupleTableSlot *given,
						  const NullableDatum *terms);

#endif /* SKGEN_MAP_INSERT_H */
