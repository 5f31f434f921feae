/*
 * prepared.h
 *		The notes of prepared transactions.
 */
#ifndef SKGEN_PREPARED_H
#define SKGEN_PREPARED_H

#include "horizon/ledger.h"

extern void prepared_store_notes(void);
extern void prepared_store_note(Note note);
extern bool prepared_visit_unseen(const LedgerSearch *search, Snapshot snapshot);

#endif /* SKGEN_PREPARED_H */
