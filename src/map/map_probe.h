/*
 * map_probe.h
 *		Finding the row of a natural key without the executor.
 */
#ifndef SKGEN_MAP_PROBE_H
#define SKGEN_MAP_PROBE_H

#include "map/natural_key.h"

typedef struct Probe Probe;

typedef enum ProbeResult
{
	PROBE_FOUND,
	PROBE_ABSENT,
	PROBE_UNABLE, /* the row's partition cannot be probed */
} ProbeResult;

extern Probe *probe_create(const NaturalKey *natural);
extern ProbeResult probe_find(Probe *probe, const NullableDatum *terms, int64 *key);
extern bool probe_terms_equal(Probe *probe, const NullableDatum *left,
							  const NullableDatum *right);
extern void probe_remember(Probe *probe, const NullableDatum *terms, ItemPointer tid);

#endif /* SKGEN_MAP_PROBE_H */
