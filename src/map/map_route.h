/*
 * map_route.h
 *		Which partition of a table holds a natural key.
 */
#ifndef SKGEN_MAP_ROUTE_H
#define SKGEN_MAP_ROUTE_H

#include "map/natural_key.h"

extern Oid route_terms(const NaturalKey *natural, Relation table,
					   const NullableDatum *terms);

#endif /* SKGEN_MAP_ROUTE_H */
