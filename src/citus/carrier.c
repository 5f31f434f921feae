/*
 * carrier.c
 *		Sends keyspaces from the coordinator to the workers.
 *
 * Citus sends a function to every worker within the transaction that creates
 * it, and again to each node that is added, with its owner and grants.  It does
 * that for no kind of table that could declare a keyspace.  So a distributed
 * keyspace also has a function, its carrier, whose body describes it.  On the
 * worker, receive.c makes a keyspace of that.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "catalog/declaration.h"
#include "catalog/listeners.h"
#include "citus/carrier.h"
#include "citus/citus.h"
#include "citus/description.h"
#include "citus/helpers.h"
#include "draw/local_partitions.h"
#include "draw/node.h"

#define HASH_BYTES 16

/* A carrier to bring up to date at commit, when all moves are known. */
typedef struct Pending
{
	char name[NAMEDATALEN];
	bool is_new; /* this transaction has created the keyspace */
} Pending;

/* These last until the transaction ends. */
static HTAB *pending;
static bool all_are_pending;
static bool is_committing;

/* Citus sends GRANT with a function's name unquoted, so that must be plain. */
char *
carrier_name(const char *keyspace)
{
	bytea *hash = DatumGetByteaPP(
		DirectFunctionCall1(sha256_bytea, CStringGetTextDatum(keyspace)));
	char hex[2 * HASH_BYTES + 1] = "";

	hex_encode(VARDATA_ANY(hash), HASH_BYTES, hex);
	return psprintf("keyspace_%s", hex);
}

static HeapTuple
search_carrier(const char *function)
{
	return SearchSysCache3(PROCNAMEARGSNSP, CStringGetDatum(function),
						   PointerGetDatum(buildoidvector(NULL, 0)),
						   ObjectIdGetDatum(get_namespace_oid(CARRIER_SCHEMA, true)));
}

/* InvalidOid if there is no carrier of that name. */
Oid
carrier_find(const char *function)
{
	HeapTuple row = search_carrier(function);
	Oid carrier;

	if (!HeapTupleIsValid(row))
		return InvalidOid;
	carrier = ((Form_pg_proc) GETSTRUCT(row))->oid;
	ReleaseSysCache(row);
	return carrier;
}

/* If so, another connection would miss the keyspace, or wait for this one. */
bool
carrier_is_uncommitted(const char *name)
{
	HeapTuple row = search_carrier(carrier_name(name));
	bool is_ours;

	if (!HeapTupleIsValid(row))
		return false;
	is_ours = TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data));
	ReleaseSysCache(row);
	return is_ours;
}

/*
 * Those who write carriers take turns, and describe a keyspace only once it is
 * theirs.  So the last description has seen all the others' work, as it must
 * where a parallel restore loads keyspaces and offsets in two transactions.
 */
static void
wait_for_turn(void)
{
	LockDatabaseObject(NamespaceRelationId, get_namespace_oid(CARRIER_SCHEMA, false), 0,
					   ShareUpdateExclusiveLock);
}

/* Have Citus send DDL whatever the session says.  Returns a GUC nest level. */
static int
begin_sending(void)
{
	int nest_level;

	wait_for_turn();
	citus_prepare_for_ddl();
	nest_level = NewGUCNestLevel();
	helper_set("citus.enable_ddl_propagation", "on");
	helper_set("citus.enable_metadata_sync", "on");

	/*
	 * Citus would refuse once the transaction has several connections to a
	 * worker, as only one of them sees the function.  No one calls this one.
	 */
	helper_set("citus.enforce_foreign_key_restrictions", "off");
	return nest_level;
}

/* True if the workers had no copy. */
static bool
write_carrier(const char *name, const char *description)
{
	return helper_test(helper_superuser(), "write_carrier(%s::text, %s::text)",
					   quote_literal_cstr(carrier_name(name)),
					   quote_literal_cstr(description));
}

void
carrier_copy_rights(const char *name, RightsDirection direction, bool is_new)
{
	helper_call(helper_superuser(), "copy_rights(%s::text, %s::text, %s, %s)",
				quote_literal_cstr(name), quote_literal_cstr(carrier_name(name)),
				direction == TO_CARRIER ? "true" : "false", is_new ? "true" : "false");
}

/* Give the workers a keyspace as it is now. */
void
carrier_send(const Keyspace *keyspace)
{
	int nest_level = begin_sending();
	bool is_new = write_carrier(keyspace->name, description_write(keyspace));

	carrier_copy_rights(keyspace->name, TO_CARRIER, is_new);
	AtEOXact_GUC(true, nest_level);
}

/* Give them its positions, with a key that a partition is about to move past. */
void
carrier_send_with_key(const Keyspace *keyspace, int64 key)
{
	int nest_level = begin_sending();

	write_carrier(keyspace->name,
				  description_add_key(description_write(keyspace), key));
	AtEOXact_GUC(true, nest_level);
}

static Pending *
make_pending(const char *name)
{
	Pending *entry;
	bool found;

	if (pending == NULL)
	{
		HASHCTL options = {.keysize = NAMEDATALEN,
						   .entrysize = sizeof(Pending),
						   .hcxt = TopTransactionContext};

		pending = hash_create("skgen carriers", 8, &options,
							  HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
	}
	entry = hash_search(pending, name, HASH_ENTER, &found);
	if (!found)
		entry->is_new = false;
	return entry;
}

/*
 * Have the workers drop their copies, offsets and all.  The carrier stays for a
 * keyspace that may take this one's place, as a restore's GRANT may yet name it.
 */
void
carrier_withdraw(const char *name)
{
	int nest_level;

	if (!OidIsValid(carrier_find(carrier_name(name))))
		return;
	nest_level = begin_sending();
	write_carrier(name, description_write_dropped(name));
	AtEOXact_GUC(true, nest_level);
	make_pending(name);
}

/* A dump from a cluster brings carriers to servers without Citus, too. */
void
carrier_drop(const char *name)
{
	const char *function = carrier_name(name);
	int nest_level;

	/* A restore has statements of its own for the carrier. */
	if (is_restoring() || !OidIsValid(carrier_find(function)))
		return;
	nest_level =
		this_node().role == NODE_COORDINATOR ? begin_sending() : NewGUCNestLevel();
	helper_call(helper_superuser(), "drop_carrier(%s::text)",
				quote_literal_cstr(function));
	AtEOXact_GUC(true, nest_level);
}

/* Like carrier_send(), for a keyspace that this transaction has created. */
void
carrier_send_new(const Keyspace *keyspace)
{
	carrier_send(keyspace);
	make_pending(keyspace->name)->is_new = true;
}

bool
carrier_is_new(const char *name)
{
	const Pending *entry =
		pending != NULL ? hash_search(pending, name, HASH_FIND, NULL) : NULL;

	return entry != NULL && entry->is_new && carrier_is_uncommitted(name);
}

static void
bring_up_to_date(const char *name, bool is_new)
{
	const Keyspace *keyspace;

	wait_for_turn();
	keyspace = keyspace_find(name);
	if (keyspace == NULL || !local_partitions_follow_groups(keyspace))
	{
		carrier_drop(name);
		return;
	}

	/* Until now, the workers could not report the keys that they stored. */
	if (is_new && keyspace->kind == KIND_ADOPTED &&
		helper_test(helper_superuser(), "fills_citus_table(%s::text)",
					quote_literal_cstr(name)))
		NOTIFY_LISTENERS(ranges_added, keyspace);
	carrier_send(keyspace);
}

void
carrier_send_at_commit(const char *name)
{
	if (is_committing)
		bring_up_to_date(name, false);
	else
		make_pending(name);
}

void
carrier_send_all_at_commit(void)
{
	all_are_pending = true;
}

static void
send_pending(void)
{
	HASH_SEQ_STATUS scan;
	Pending *entry;

	if (all_are_pending)
	{
		ListCell *cell;

		wait_for_turn();
		foreach (cell, keyspace_list())
			make_pending(((const Keyspace *) lfirst(cell))->name);
	}
	if (pending == NULL)
		return;

	/* Syncing a keyspace makes no other one pending, so the scan misses none. */
	hash_seq_init(&scan, pending);
	while ((entry = hash_seq_search(&scan)) != NULL)
		bring_up_to_date(entry->name, entry->is_new);
}

/* Callbacks run latest first, so this precedes Citus's, which commits the workers. */
static void
on_transaction_event(XactEvent event, void *arg)
{
	if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE)
	{
		pending = NULL;
		all_are_pending = is_committing = false;
		return;
	}

	if ((pending != NULL || all_are_pending) && this_node().role == NODE_COORDINATOR &&
		OidIsValid(get_namespace_oid(CARRIER_SCHEMA, true)))
		send_pending();
	is_committing = true;
}

void
carrier_init(void)
{
	RegisterXactCallback(on_transaction_event, NULL);
}
