/*
 * commit.h
 *		Writing the offsets that cover a transaction's keys.
 */
#ifndef SKGEN_COMMIT_H
#define SKGEN_COMMIT_H

#include "draw/claims.h"

extern void commit_secure_draw(RunClaims *run, const Keyspace *keyspace, Claim *claim);
extern void commit_secure_move(RunClaims *run, Claim *claim, int64 used);
extern void commit_init(void);

#endif /* SKGEN_COMMIT_H */
