/*
 * draw.h
 *		The one routine that hands out keys, and the state it needs.
 */
#ifndef SKGEN_DRAW_H
#define SKGEN_DRAW_H

#include "access/xact.h"

#include "claims.h"
#include "keyspace.h"

/*
 * A call site's licence to draw from one keyspace as one role.  It starts out
 * zeroed.  Before each draw, test it with drawer_is_ready() and, failing that,
 * call drawer_open().
 */
typedef struct Drawer
{
	uint64 generation;
	Oid role;
	const Keyspace *keyspace;
	RunClaims *run;
	Claim *claim; /* the partition last drawn from, or NULL */
	uint64 turns; /* partitions that this server takes turns on */
} Drawer;

static inline bool
drawer_is_ready(const Drawer *drawer, Oid role)
{
	return drawer->generation == keyspace_generation && drawer->role == role &&
		   !XactReadOnly;
}

extern void drawer_open(Drawer *drawer, const char *name, Oid role);

extern int64 draw_keys(Drawer *drawer, int64 partition, int64 count);
extern int64 draw_in_turn(Drawer *drawer, int64 *partition);
extern int64 draw_turn(Drawer *drawer);
extern bool draw_up_to(Drawer *drawer, int64 partition, int64 used);
extern void draw_supplied_key(Drawer *drawer, int64 key, Oid supplier);

#endif /* SKGEN_DRAW_H */
