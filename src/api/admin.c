/*
 * admin.c
 *		The SQL functions that create, alter, grant and drop keyspaces.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "api/dependents.h"
#include "api/runs.h"
#include "arguments.h"
#include "catalog/handle.h"
#include "catalog/history.h"
#include "compat.h"

enum
{
	CREATE_PARTITIONS = 1,
	CREATE_FIRST_PARTITION,
	CREATE_PARTITION_SIZE,
	CREATE_MINIMUM_VALUE,
	CREATE_MAXIMUM_VALUE,
	CREATE_INITIAL_VALUE,
	CREATE_CYCLE,
	CREATE_KEY_BITS,
	CREATE_BLOCK_SIZE,
	CREATE_IF_NOT_EXISTS,
};

enum
{
	ALTER_PARTITIONS = 1,
	ALTER_MINIMUM_VALUE,
	ALTER_MAXIMUM_VALUE,
	ALTER_INITIAL_VALUE,
	ALTER_CYCLE,
	ALTER_KEY_BITS,
	ALTER_BLOCK_SIZE,
	ALTER_OWNER,
};

PG_FUNCTION_INFO_V1(skgen_create);
PG_FUNCTION_INFO_V1(skgen_alter);
PG_FUNCTION_INFO_V1(skgen_drop);
PG_FUNCTION_INFO_V1(skgen_grant);
PG_FUNCTION_INFO_V1(skgen_revoke);

/* These set a field if the argument is not null, and say whether it was. */
static bool
take_int64(FunctionCallInfo fcinfo, int number, int64 *field)
{
	if (!PG_ARGISNULL(number))
		*field = PG_GETARG_INT64(number);
	return !PG_ARGISNULL(number);
}

static bool
take_positive(FunctionCallInfo fcinfo, int number, const char *name, int64 *field)
{
	if (!PG_ARGISNULL(number) && PG_GETARG_INT64(number) < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be at least 1", name),
				errhint("Give a positive number, or leave the argument out."));
	return take_int64(fcinfo, number, field);
}

static void
require_create_on_schema(FunctionCallInfo fcinfo)
{
	Oid schema = get_func_namespace(fcinfo->flinfo->fn_oid);

	if (pg_namespace_aclcheck(schema, GetUserId(), ACL_CREATE) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to create a keyspace"),
				errhint("It takes the CREATE privilege on schema \"%s\".",
						get_namespace_name(schema)));
}

/* Lock a name that no keyspace has.  One that is taken is left unlocked. */
static bool
lock_free_name(const char *name)
{
	if (keyspace_find(name) != NULL)
		return false;
	keyspace_lock(name, SettingsLock);
	return keyspace_find(name) == NULL;
}

Datum
skgen_create(PG_FUNCTION_ARGS)
{
	Keyspace keyspace = {0};
	Layout *layout = &keyspace.layout;
	bool if_not_exists =
		DatumGetBool(required_arg(fcinfo, CREATE_IF_NOT_EXISTS, "if_not_exists"));

	keyspace_set_name(&keyspace, keyspace_name_arg(fcinfo));
	rights_require_writable("create", keyspace.name);
	require_create_on_schema(fcinfo);

	if (!lock_free_name(keyspace.name))
	{
		if (!if_not_exists)
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
					errmsg("keyspace \"%s\" already exists", keyspace.name),
					errhint("Choose another name, or pass if_not_exists => true."));
		ereport(NOTICE, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("keyspace \"%s\" already exists, skipping", keyspace.name));
		PG_RETURN_VOID();
	}

	keyspace.owner = GetUserNameFromId(GetUserId(), false);
	keyspace.minimum_value =
		required_int64_arg(fcinfo, CREATE_MINIMUM_VALUE, "minimum_value");
	keyspace.maximum_value =
		required_int64_arg(fcinfo, CREATE_MAXIMUM_VALUE, "maximum_value");
	keyspace.has_initial_value =
		take_int64(fcinfo, CREATE_INITIAL_VALUE, &keyspace.initial_value);
	keyspace.cycle = DatumGetBool(required_arg(fcinfo, CREATE_CYCLE, "cycle"));
	take_positive(fcinfo, CREATE_BLOCK_SIZE, "block_size", &keyspace.block_size);

	layout->starting_value = keyspace_initial_start(&keyspace);
	layout->first_partition =
		required_int64_arg(fcinfo, CREATE_FIRST_PARTITION, "first_partition");
	layout->key_bits = DatumGetInt32(required_arg(fcinfo, CREATE_KEY_BITS, "key_bits"));
	take_positive(fcinfo, CREATE_PARTITIONS, "partitions", &layout->partitions);
	if (!take_positive(fcinfo, CREATE_PARTITION_SIZE, "partition_size",
					   &layout->partition_size))
		layout->partition_size = layout_default_size(layout);

	runs_start_first(&keyspace);
	PG_RETURN_VOID();
}

/* A copy of the keyspace in the first argument, locked for its owner to change. */
static Keyspace
lock_as_owner(FunctionCallInfo fcinfo, const char *action, LOCKMODE mode)
{
	const char *name = keyspace_name_arg(fcinfo);

	rights_require_writable(action, name);
	return *keyspace_open(name, GetUserId(), RIGHT_OWN, mode);
}

static void
require_role(const char *name)
{
	if (strlen(name) >= NAMEDATALEN || !OidIsValid(get_role_oid(name, true)))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("role \"%s\" does not exist", name),
				errhint("Give the name as pg_roles shows it, without quotes."));
}

/* Did it grow?  Shrinking would disown keys that have been handed out. */
static bool
grew(const Keyspace *keyspace, const char *setting, int64 before, int64 after)
{
	if (after < before)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot lower %s of keyspace \"%s\"", setting, keyspace->name),
				errdetail("It is %lld, and can only grow.", (long long) before),
				errhint("For a smaller layout, create another keyspace."));
	return after > before;
}

Datum
skgen_alter(PG_FUNCTION_ARGS)
{
	Keyspace keyspace = lock_as_owner(fcinfo, "alter", SettingsLock);
	Layout *layout = &keyspace.layout;
	Layout before = *layout;
	bool ranges_change;

	if (!PG_ARGISNULL(ALTER_PARTITIONS))
		keyspace_require_fixed(&keyspace, "setting partitions");
	take_positive(fcinfo, ALTER_PARTITIONS, "partitions", &layout->partitions);
	take_int64(fcinfo, ALTER_MINIMUM_VALUE, &keyspace.minimum_value);
	take_int64(fcinfo, ALTER_MAXIMUM_VALUE, &keyspace.maximum_value);
	keyspace.has_initial_value |=
		take_int64(fcinfo, ALTER_INITIAL_VALUE, &keyspace.initial_value);
	take_positive(fcinfo, ALTER_BLOCK_SIZE, "block_size", &keyspace.block_size);
	if (!PG_ARGISNULL(ALTER_CYCLE))
		keyspace.cycle = PG_GETARG_BOOL(ALTER_CYCLE);
	if (!PG_ARGISNULL(ALTER_KEY_BITS))
		layout->key_bits = PG_GETARG_INT32(ALTER_KEY_BITS);
	if (!PG_ARGISNULL(ALTER_OWNER))
	{
		keyspace.owner = text_to_cstring(PG_GETARG_TEXT_PP(ALTER_OWNER));
		require_role(keyspace.owner);
	}

	ranges_change =
		grew(&keyspace, "partitions", before.partitions, layout->partitions);
	ranges_change |= grew(&keyspace, "key_bits", before.key_bits, layout->key_bits);
	if (ranges_change)
		keyspace_lock(keyspace.name, RangesLock);

	keyspace_update(&keyspace);
	PG_RETURN_VOID();
}

Datum
skgen_drop(PG_FUNCTION_ARGS)
{
	const char *name = keyspace_name_arg(fcinfo);
	bool if_exists = DatumGetBool(required_arg(fcinfo, 1, "if_exists"));
	const Keyspace *keyspace;

	rights_require_writable("drop", name);
	keyspace = keyspace_open_if_exists(name, GetUserId(), RIGHT_OWN, RangesLock);
	if (keyspace == NULL)
	{
		if (!if_exists)
			keyspace_report_missing(name);
		ereport(NOTICE, errmsg("keyspace \"%s\" does not exist, skipping", name));
		PG_RETURN_VOID();
	}

	dependents_refuse_drop(keyspace);
	history_delete(keyspace);
	runs_discard_current(keyspace);
	keyspace_delete(keyspace);
	PG_RETURN_VOID();
}

static Datum
set_right_to_draw(FunctionCallInfo fcinfo, bool granted)
{
	char *role = TextDatumGetCString(required_arg(fcinfo, 1, "role"));
	Keyspace keyspace =
		lock_as_owner(fcinfo, granted ? "grant" : "revoke", SettingsLock);
	List *others = NIL;
	ListCell *cell;
	bool held;

	/* People write PUBLIC, as in GRANT. */
	if (pg_strcasecmp(role, PUBLIC_GRANTEE) == 0 &&
		!OidIsValid(get_role_oid(role, true)))
		role = PUBLIC_GRANTEE;

	foreach (cell, keyspace.grantees)
		if (strcmp(lfirst(cell), role) != 0)
			others = lappend(others, lfirst(cell));
	held = list_length(others) < list_length(keyspace.grantees);

	/* A grant can be revoked from a role that has been dropped. */
	if (!held && strcmp(role, PUBLIC_GRANTEE) != 0)
		require_role(role);

	if (granted != held)
	{
		keyspace.grantees = granted ? lappend(others, role) : others;
		keyspace_update(&keyspace);
	}
	PG_RETURN_VOID();
}

Datum
skgen_grant(PG_FUNCTION_ARGS)
{
	return set_right_to_draw(fcinfo, true);
}

Datum
skgen_revoke(PG_FUNCTION_ARGS)
{
	return set_right_to_draw(fcinfo, false);
}
