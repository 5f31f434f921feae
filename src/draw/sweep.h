/*
 * sweep.h
 *		Deleting reservations as a transaction ends.
 */
#ifndef SKGEN_SWEEP_H
#define SKGEN_SWEEP_H

#include "draw/claims.h"

extern void sweep_note_page(RunClaims *run, BlockNumber page);
extern void sweep_run(RunClaims *run);
extern void sweep_ended_runs(void);
extern void sweep_leave_to_others(const RunClaims *run);

#endif /* SKGEN_SWEEP_H */
