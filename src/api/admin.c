/*
 * admin.c
 *		The SQL functions that create, alter, grant and drop keyspaces.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "api/dependents.h"
#include "arguments.h"
#include "catalog/grants.h"
#include "catalog/handle.h"
#include "draw/lifecycle.h"
#include "draw/local_partitions.h"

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
	ALTER_PARTITION_SIZE,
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

Datum
skgen_create(PG_FUNCTION_ARGS)
{
	Keyspace keyspace = keyspace_defaults(keyspace_name_arg(fcinfo));
	Layout *layout = &keyspace.layout;
	bool if_not_exists =
		DatumGetBool(required_arg(fcinfo, CREATE_IF_NOT_EXISTS, "if_not_exists"));

	rights_require_writable("create", keyspace.name);
	rights_require_create();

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

	keyspace_create(&keyspace, if_not_exists);
	PG_RETURN_VOID();
}

/* The keyspace in the first argument, locked for its owner to change. */
static const Keyspace *
lock_as_owner(FunctionCallInfo fcinfo, const char *action)
{
	const char *name = keyspace_name_arg(fcinfo);

	rights_require_writable(action, name);
	return keyspace_open(name, GetUserId(), RIGHT_OWN, SettingsLock);
}

static Oid
role_named(const char *name)
{
	Oid role = strlen(name) < NAMEDATALEN ? get_role_oid(name, true) : InvalidOid;

	if (!OidIsValid(role))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("role \"%s\" does not exist", name),
				errhint("Give the name as pg_roles shows it, without quotes."));
	return role;
}

/* Shrinking would disown keys that have been handed out. */
static void
refuse_shrinking(const Keyspace *keyspace, const char *setting, int64 before,
				 int64 after)
{
	if (after < before)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot lower %s of keyspace \"%s\"", setting, keyspace->name),
				errdetail("It is %lld, and can only grow.", (long long) before),
				errhint("For a smaller layout, create another keyspace."));
}

static void
take_next_partition_size(FunctionCallInfo fcinfo, Keyspace *keyspace)
{
	int64 size;

	if (!take_positive(fcinfo, ALTER_PARTITION_SIZE, "partition_size", &size))
		return;

	if (size != keyspace->layout.partition_size && layout_is_fixed(&keyspace->layout))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot change partition_size of fixed keyspace \"%s\"",
				   keyspace->name),
			errdetail("Each of its partitions owns its range for good."),
			errhint("Create another keyspace, whose minimum_value is above its keys."));
	keyspace->next_partition_size = size != keyspace->layout.partition_size ? size : 0;
}

static bool
changes_a_setting(FunctionCallInfo fcinfo)
{
	for (int number = ALTER_PARTITIONS; number <= ALTER_PARTITION_SIZE; number++)
		if (number != ALTER_OWNER && !PG_ARGISNULL(number))
			return true;
	return false;
}

static void
alter_settings(FunctionCallInfo fcinfo, const Keyspace *before)
{
	Keyspace keyspace = *before;
	Layout *layout = &keyspace.layout;

	keyspace_require_keys(before);
	if (!PG_ARGISNULL(ALTER_PARTITIONS))
		keyspace_require_fixed(before, "setting partitions");
	take_positive(fcinfo, ALTER_PARTITIONS, "partitions", &layout->partitions);
	take_next_partition_size(fcinfo, &keyspace);
	take_int64(fcinfo, ALTER_MINIMUM_VALUE, &keyspace.minimum_value);
	take_int64(fcinfo, ALTER_MAXIMUM_VALUE, &keyspace.maximum_value);
	keyspace.has_initial_value |=
		take_int64(fcinfo, ALTER_INITIAL_VALUE, &keyspace.initial_value);
	take_positive(fcinfo, ALTER_BLOCK_SIZE, "block_size", &keyspace.block_size);
	if (!PG_ARGISNULL(ALTER_CYCLE))
		keyspace.cycle = PG_GETARG_BOOL(ALTER_CYCLE);
	if (!PG_ARGISNULL(ALTER_KEY_BITS))
		layout->key_bits = PG_GETARG_INT32(ALTER_KEY_BITS);

	refuse_shrinking(before, "partitions", before->layout.partitions,
					 layout->partitions);
	refuse_shrinking(before, "key_bits", before->layout.key_bits, layout->key_bits);
	keyspace_change(&keyspace);
}

Datum
skgen_alter(PG_FUNCTION_ARGS)
{
	const Keyspace *keyspace = lock_as_owner(fcinfo, "alter");

	if (changes_a_setting(fcinfo))
		alter_settings(fcinfo, keyspace);
	if (!PG_ARGISNULL(ALTER_OWNER))
		keyspace_set_owner(keyspace,
						   role_named(text_to_cstring(PG_GETARG_TEXT_PP(ALTER_OWNER))));
	PG_RETURN_VOID();
}

Datum
skgen_drop(PG_FUNCTION_ARGS)
{
	const char *name = keyspace_name_arg(fcinfo);
	bool if_exists = DatumGetBool(required_arg(fcinfo, 1, "if_exists"));
	const Keyspace *keyspace;

	rights_require_writable("drop", name);
	local_partitions_require_coordinator(psprintf("drop keyspace \"%s\"", name));
	keyspace = keyspace_open_if_exists(name, GetUserId(), RIGHT_OWN, RangesLock);
	if (keyspace == NULL)
	{
		if (!if_exists)
			keyspace_report_missing(name);
		ereport(NOTICE, errmsg("keyspace \"%s\" does not exist, skipping", name));
		PG_RETURN_VOID();
	}

	dependents_refuse_drop(name);
	keyspace_drop(keyspace);
	PG_RETURN_VOID();
}

static Datum
set_right_to_draw(FunctionCallInfo fcinfo, bool granted)
{
	const char *role = TextDatumGetCString(required_arg(fcinfo, 1, "role"));
	const Keyspace *keyspace = lock_as_owner(fcinfo, granted ? "grant" : "revoke");

	/* People write PUBLIC, as in GRANT. */
	bool everyone = pg_strcasecmp(role, PUBLIC_GRANTEE) == 0 &&
					!OidIsValid(get_role_oid(role, true));

	keyspace_set_grant(keyspace, everyone ? ACL_ID_PUBLIC : role_named(role), granted);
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
