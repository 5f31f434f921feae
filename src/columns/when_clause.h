/*
 * when_clause.h
 *		Spares the executor an attachment's WHEN clause, which is always true.
 */
#ifndef SKGEN_WHEN_CLAUSE_H
#define SKGEN_WHEN_CLAUSE_H

#include "commands/trigger.h"
#include "executor/execdesc.h"

extern const Trigger *when_clause_restored(const TriggerData *data);
extern void when_clause_skip(const TriggerData *data);
extern void when_clause_skip_all(const QueryDesc *query);
extern void when_clause_init(void);

#endif /* SKGEN_WHEN_CLAUSE_H */
