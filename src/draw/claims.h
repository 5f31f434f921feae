/*
 * claims.h
 *		What the current transaction has taken from the counters.
 */
#ifndef SKGEN_CLAIMS_H
#define SKGEN_CLAIMS_H

#include "access/xact.h"

#include "catalog/keyspace.h"
#include "catalog/offsets.h"
#include "counters/counters.h"

/* The transaction's use of one partition.  It pins the counter. */
typedef struct Claim
{
	Counter *counter;
	int64 partition;
	int64 needed;  /* a stored offset must reach this far by commit */
	int64 secured; /* draws up to here need no commit_secure_draw() */

	/* These four belong to draw.c. */
	uint64 generation; /* in which the partition was last found drawable */
	KeyRange range;
	bool announced;		/* the listeners have heard of the first draw */
	bool may_overshoot; /* failed draws may count on past the capacity */

	/* The last offset that the transaction wrote; "written" is 0 if none. */
	int64 written;
	TransactionId written_by;
	bool written_drawn;

	bool drawn;			  /* keys were drawn, not just passed */
	bool padded;		  /* more keys are likely, so write a block ahead */
	bool has_reserved;	  /* since it last wrote an offset */
	bool found_no_offset; /* when it loaded the counter, so there is none to delete */
	struct Claim *next;
} Claim;

/* The transaction's use of one run. */
typedef struct RunClaims
{
	RunKey key;
	char keyspace[NAMEDATALEN];
	int64 block_size;
	uint64 current_in; /* a keyspace_generation in which it had not ended, or 0 */
	bool is_new;	   /* started by this transaction */
	bool has_ended;	   /* by this transaction; set as that ends */
	SharedRun *shared; /* pinned, or NULL until needed */
	struct key_map_hash *by_partition;
	Claim *first;
	Claim *last;

	/* For sweep.c. */
	bool wrote_offset;		 /* since the last sweep */
	List *pages;			 /* with its reservations that are yet to be swept */
	BlockNumber lowest_page; /* that it has written to or taken on */

	/* A direct-mapped cache of claims: one slot, until a second claim is made. */
	Claim **recent;
	uint64 recent_mask;
	Claim *only_slot;

	struct RunClaims *next;
} RunClaims;

/* Emptied when the transaction ends. */
extern MemoryContext claims_context;

/* The offset that the transaction has written, unless its subtransaction aborted. */
static inline int64
claim_written(const Claim *claim)
{
	return claim->written > 0 && TransactionIdIsCurrentTransactionId(claim->written_by)
			   ? claim->written
			   : 0;
}

/* The claim on a partition, if it is in the cache. */
static inline Claim *
claims_recent(const RunClaims *run, int64 partition)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a ready state has a run. */
	Claim *claim = run->recent[partition & run->recent_mask];

	return likely(claim != NULL && claim->partition == partition) ? claim : NULL;
}

extern RunKey claims_run_key(int64 run_id);
extern RunClaims *claims_on_run(const Keyspace *keyspace);
extern RunClaims *claims_runs(void);
extern const RunClaims *claims_find_run(int64 run_id);
extern const Claim *claims_list(int64 run_id);
extern const Claim *claims_find(int64 run_id, int64 partition);
extern SharedRun *claims_shared_run(RunClaims *run);
extern Claim *claims_take(RunClaims *run, const Keyspace *keyspace, int64 partition,
						  KeyRange range);

extern void claims_drop(RunClaims *run);
extern void claims_release(bool aborted);

extern void claims_note_arrival(const StoredOffset *offset);
extern void claims_distrust_offsets(const RunKey *key);
extern void claims_init(void);

#endif /* SKGEN_CLAIMS_H */
