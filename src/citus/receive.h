/*
 * receive.h
 *		A worker's copies of keyspaces.
 */
#ifndef SKGEN_RECEIVE_H
#define SKGEN_RECEIVE_H

/* True while a copy is being changed to match its carrier. */
extern bool receive_in_progress;

extern void receive_carrier(Oid carrier, bool only_rights);

#endif /* SKGEN_RECEIVE_H */
