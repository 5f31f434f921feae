/*
 * map_probe.h
 *		Finding the row of a natural key without the executor.
 */
#ifndef SKGEN_MAP_PROBE_H
#define SKGEN_MAP_PROBE_H

#include "map/natural_key.h"

typedef struct Probe Probe;

extern Probe *probe_create(const NaturalKey *natural);
extern bool probe_find(Probe *probe, const Datum *terms, int64 *key);
extern bool probe_terms_equal(Probe *probe, const Datum *left, const Datum *right);
extern void probe_remember(Probe *probe, const Datum *terms, ItemPointer tid);

#endif /* SKGEN_MAP_PROBE_H */
