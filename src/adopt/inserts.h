/*
 * inserts.h
 *		The statements that are inserting rows.
 */
#ifndef SKGEN_INSERTS_H
#define SKGEN_INSERTS_H

#include "executor/executor.h"

extern void inserts_start(QueryDesc *query, int flags, ExecutorStart_hook_type start);
extern void inserts_finish(QueryDesc *query,
						   ExecutorFinish_hook_type run_after_triggers);
extern List *inserts_target_tables(void);

#endif /* SKGEN_INSERTS_H */
