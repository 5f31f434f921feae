/*
 * counts.h
 *		The scopes that this transaction holds, and how far it has counted in each.
 */
#ifndef SKGEN_COUNTS_H
#define SKGEN_COUNTS_H

#include "access/xact.h"

#include "catalog/keyspace.h"
#include "series/scope.h"

struct Count;

/* Can tell whether the row that a scope's last number was meant for was stored. */
typedef struct Witness
{
	bool (*saw_stored)(const struct Witness *witness, const struct Count *count);
} Witness;

/* What a rollback to a savepoint restores. */
typedef struct CountState
{
	bool held;		/* our row is in the table, and the numbers below are set */
	bool may_count; /* held, trusted, and with no witness to ask */
	bool has_given; /* a number, and was not just moved */
	SubTransactionId changed_in;
	int64 last;
	int64 stored; /* in our row */

	const Witness *witness; /* if the last number may have gone unused, */
	int64 last_if_unused;	/* and what to go back to then */
} CountState;

/* Lasts until the transaction ends. */
typedef struct Count
{
	CountState state;
	const Keyspace *series;
	struct Count *next;
	uint64 last_visitor; /* for series_lines.c */
	uint32 hash;
	int scope_length;
	char scope_parts[FLEXIBLE_ARRAY_MEMBER];
} Count;

extern Count *count_for(const Keyspace *series, Scope scope);
extern bool count_peek(const Keyspace *series, Scope scope, int64 *last);
extern void count_hold(Count *count, int64 at_least, bool for_next);
extern int64 count_next_slowly(Count *count);
extern void count_await_row(Count *count, const Witness *witness, int64 last_if_unused);
extern void count_settle(Count *count, bool was_used);
extern void counts_let_go(void);
extern void counts_init(void);

static inline Scope
count_scope(const Count *count)
{
	return (Scope){count->scope_parts, count->scope_length};
}

/* Takes the scope's next number, waiting for the scope if need be. */
static inline int64
count_next(Count *count)
{
	if (unlikely(!count->state.may_count || count->state.last == PG_INT64_MAX ||
				 count->state.changed_in != GetCurrentSubTransactionId()))
		return count_next_slowly(count);
	return ++count->state.last;
}

/* Undoes the count_next() that has just returned. */
static inline void
count_hand_back(Count *count)
{
	count->state.last--;
}

#endif /* SKGEN_COUNTS_H */
