/*
 * snapshots.h
 *		Asking a snapshot about top transactions of any age.
 *
 * The snapshot must be an MVCC one that was not taken during recovery.
 */
#ifndef SKGEN_SNAPSHOTS_H
#define SKGEN_SNAPSHOTS_H

#include "access/transam.h"
#include "utils/snapshot.h"

/* The 64-bit form of the snapshot's xmax, which is recent while the snapshot lives. */
static inline uint64
snapshot_full_xmax(Snapshot snapshot)
{
	uint64 next = U64FromFullTransactionId(ReadNextFullTransactionId());

	return next - (uint32) ((TransactionId) next - snapshot->xmax);
}

/* The 64-bit form of the nth transaction that the snapshot saw running. */
static inline uint64
snapshot_running_xid(Snapshot snapshot, uint64 xmax, uint32 n)
{
	return xmax - (uint32) (snapshot->xmax - snapshot->xip[n]);
}

static inline bool
snapshot_sees_end(Snapshot snapshot, uint64 xmax, uint64 xid)
{
	if (xid >= xmax)
		return false;
	for (uint32 n = 0; n < snapshot->xcnt; n++)
		if (snapshot_running_xid(snapshot, xmax, n) == xid)
			return false;
	return true;
}

#endif /* SKGEN_SNAPSHOTS_H */
