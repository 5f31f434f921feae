/*
 * relation_watch.h
 *		One relcache callback for the whole library.
 */
#ifndef SKGEN_RELATION_WATCH_H
#define SKGEN_RELATION_WATCH_H

#include "utils/inval.h"

/* Use this in place of CacheRegisterRelcacheCallback(). */
extern void watch_relations(RelcacheCallbackFunction watcher);

#endif /* SKGEN_RELATION_WATCH_H */
