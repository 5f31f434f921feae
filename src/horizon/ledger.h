/*
 * ledger.h
 *		Where open and lately ended transactions began to draw.
 */
#ifndef SKGEN_LEDGER_H
#define SKGEN_LEDGER_H

#include "access/transam.h"
#include "access/xlogdefs.h"
#include "utils/snapshot.h"

#include "catalog/keyspace.h"
#include "counters/counters.h"

typedef enum NoteKind
{
	NOTE_DRAW, /* the transaction may have this key, or later ones of its partition */
	NOTE_MOVE, /* it moved this key's partition without drawing */
	NOTE_ARRIVAL, /* it brought offsets from elsewhere, for any keyspace */
} NoteKind;

typedef struct Note
{
	uint64 tag; /* the database, the keyspace and the kind */
	int64 key;
} Note;

/* A search for the notes on one keyspace. */
typedef struct LedgerSearch
{
	int64 keyspace_id;
	void (*visit)(NoteKind kind, int64 key, void *arg);
	void *arg;

	/* What the search has found; all zero at first. */
	uint64 *read_up_to;	   /* in each backend's log */
	uint64 entries_read;   /* in all */
	uint64 earliest_epoch; /* in which a visited transaction ended */
} LedgerSearch;

/* Writing. */
extern Note ledger_note(int64 keyspace_id, NoteKind kind, int64 key);
extern Note ledger_note_draw(const Keyspace *keyspace, Counter *counter,
							 KeyRange range);
extern bool ledger_has_own_notes(void);
extern void ledger_visit_own(void (*visit)(Note note));
extern void ledger_end_transaction(FullTransactionId xid);
extern void ledger_relieve_memory(void);

/* Reading.  These three return false if notes that they need have been forgotten. */
extern bool ledger_visit_unseen(LedgerSearch *search, Snapshot snapshot);
extern bool ledger_visit_new(LedgerSearch *search);
extern bool ledger_visit_since(LedgerSearch *search, uint64 epoch);
extern bool ledger_visit_note(const LedgerSearch *search, Note note);

extern uint64 ledger_next_epoch(void);
extern int64 ledger_identity(void);

extern void ledger_rest_on(XLogRecPtr end);
extern void ledger_flush(void);

extern void ledger_init(void);

#endif /* SKGEN_LEDGER_H */
