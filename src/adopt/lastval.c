/*
 * lastval.c
 *		Makes lastval() return a key.
 *
 * lastval() gives the session's last value of the sequence on which it last called
 * nextval().  So we call that on a sequence of ours, and setval() then makes the
 * key the last value.
 *
 * The nextval() must be done at once, to keep its place among those on other
 * sequences, but is served from the session's cache.  The setval() takes a lock
 * that every session shares, and most never call lastval().  So it waits until the
 * executor first prepares such a call, and is done at once only from then on.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_authid.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "adopt/lastval.h"
#include "catalog/tables.h"

static CatalogTable sequence = {.name = "last_key"};

static bool is_wanted;
static Oid owed_to; /* the sequence, while it has yet to get the key */
static int64 owed_key;

/* When it began.  It may have calls that were prepared before we were loaded. */
static TimestampTz loading_transaction;

static object_access_hook_type next_access_hook;

/*
 * Everyone may read the sequence, as lastval() requires, so the key must not stay
 * in it.  A setval() with is_called false leaves the session's last value alone.
 */
static void
store_key(Oid relid, int64 key)
{
	bool was_read_only = XactReadOnly;
	Oid user;
	int security_context;

	/* An error restores both with the (sub)transaction. */
	GetUserIdAndSecContext(&user, &security_context);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID,
						   security_context | SECURITY_LOCAL_USERID_CHANGE);
	XactReadOnly = false;

	DirectFunctionCall2(setval_oid, ObjectIdGetDatum(relid), Int64GetDatum(key));
	DirectFunctionCall3(setval3_oid, ObjectIdGetDatum(relid), Int64GetDatum(0),
						BoolGetDatum(false));

	XactReadOnly = was_read_only;
	SetUserIdAndSecContext(user, security_context);
}

void
lastval_set(int64 key)
{
	Oid relid = catalog_relid(&sequence);

	nextval_internal(relid, false);
	owed_to = is_wanted || loading_transaction == GetCurrentTransactionStartTimestamp()
				  ? InvalidOid
				  : relid;
	owed_key = key;
	if (!OidIsValid(owed_to))
		store_key(relid, key);
}

static pg_attribute_hot void
on_object_access(ObjectAccessType access, Oid catalog, Oid object, int part, void *arg)
{
	if (next_access_hook != NULL)
		next_access_hook(access, catalog, object, part, arg);
	if (access != OAT_FUNCTION_EXECUTE || object != F_LASTVAL)
		return;

	is_wanted = true;

	/* The extension may have been dropped since. */
	if (OidIsValid(owed_to) && !IsInParallelMode() &&
		get_rel_relkind(owed_to) == RELKIND_SEQUENCE)
	{
		store_key(owed_to, owed_key);
		owed_to = InvalidOid;
	}
}

void
lastval_init(void)
{
	next_access_hook = object_access_hook;
	object_access_hook = on_object_access;
	loading_transaction = GetCurrentTransactionStartTimestamp();
}
