/*
 * listeners.h
 *		How the features hear of what happens to keyspaces.
 */
#ifndef SKGEN_LISTENERS_H
#define SKGEN_LISTENERS_H

#include "access/xlogdefs.h"

#include "catalog/settings.h"

struct Claim;
struct RunKey;

/* Any member may be NULL. */
typedef struct KeyspaceListener
{
	/* No keyspace has this name.  May report that in its own words. */
	void (*missing)(const char *name);

	/* Before a keyspace is created, changed or dropped on request.  May refuse. */
	void (*changing)(const char *name, const char *action);

	/* Afterwards.  "before" is NULL if it was created, and "after" if dropped. */
	void (*changed)(const Keyspace *before, const Keyspace *after);

	/* The row of a run that began here, and did not arrive, has been stored. */
	void (*run_begun)(const Keyspace *keyspace);

	/* It was created or grown, perhaps over keys that tables hold already. */
	void (*ranges_added)(const Keyspace *keyspace);

	/* A new run will replace the current one, whose offsets are still there. */
	void (*run_ending)(const Keyspace *keyspace);

	/* It will be dropped, reset or replaced, so what is stored for it must go. */
	void (*discarding)(const Keyspace *keyspace);

	/* Has it handed out something that an arriving keyspace would repeat? */
	bool (*was_used)(const Keyspace *keyspace);

	/* A counter is being loaded.  Returns "used", or more. */
	int64 (*loading)(const Keyspace *keyspace, int64 partition, KeyRange range,
					 int64 used);

	/* Before a transaction's first draw from a partition. */
	void (*drawing)(const Keyspace *keyspace, struct Claim *claim);

	/*
	 * The keys after "used_before", up to claim->needed, are taken and reserved, but
	 * not yet returned.  Returns how far the partition may be drawn without asking
	 * again.  If that is short of these keys, others are drawn in their place.
	 */
	int64 (*vetting)(const Keyspace *keyspace, const struct RunKey *run,
					 struct Claim *claim, int64 used_before);

	/*
	 * Before a partition's first "used" keys are counted as taken without a draw,
	 * even if they are already: on request, or because the last is being stored.
	 */
	void (*moving)(const Keyspace *keyspace, struct Claim *claim, int64 used,
				   bool is_stored);

	/* A keyspace's row, or an offset, has come from a restore or from replication. */
	void (*keyspace_arrived)(void);
	void (*offset_arrived)(int64 run_id, int64 partition);

	/* A reservation was written, in the WAL up to "end". */
	void (*reserved)(const Keyspace *keyspace, XLogRecPtr end);
} KeyspaceListener;

/* Ends with NULL. */
extern const KeyspaceListener *keyspace_listeners[];

extern void keyspace_listen(const KeyspaceListener *listener);

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is being declared. */
#define FOR_EACH_LISTENER(listener, event)                                             \
	for (const KeyspaceListener *listener, **next_ = keyspace_listeners;               \
		 ((listener) = *next_) != NULL; next_++)                                       \
		if ((listener)->event != NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

#define NOTIFY_LISTENERS(event, ...)                                                   \
	do                                                                                 \
	{                                                                                  \
		FOR_EACH_LISTENER (listener_, event)                                           \
			listener_->event(__VA_ARGS__);                                             \
	} while (0)

#endif /* SKGEN_LISTENERS_H */
