/*
 * far_keys.h
 *		Supplied keys that are far ahead of their partition.
 */
#ifndef SKGEN_FAR_KEYS_H
#define SKGEN_FAR_KEYS_H

#include "draw/draw.h"
#include "stored/key_columns.h"

extern void far_keys_wait_for(MemoryContext statement);
extern void far_keys_note(DrawState *draw, Claim *claim, const KeyColumn *column,
						  int64 nth);

extern void far_keys_settle_ended(void);
extern void far_keys_settle_all(void);
extern bool far_keys_settle_for_draw(const Keyspace *keyspace, const Claim *claim,
									 int64 used_before);
extern void far_keys_init(void);

#endif /* SKGEN_FAR_KEYS_H */
