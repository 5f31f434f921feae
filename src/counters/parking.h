/*
 * parking.h
 *		Lets a backend keep one counter's pins between its transactions.
 */
#ifndef SKGEN_PARKING_H
#define SKGEN_PARKING_H

#include "counters/counters.h"

extern void parking_attach(void);
extern bool parking_fetch(const RunKey *key, SharedRun **run, Counter **counter);
extern void parking_leave(SharedRun *run, Counter *counter);
extern void parking_clear(void (*unpin)(const RunKey *key, int64 partition));

#endif /* SKGEN_PARKING_H */
