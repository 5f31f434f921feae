/*
 * carried_settings.c
 *		What an adopted column's key check says about its keyspace.
 *
 * A dump of one table has no keyspaces, so the check carries what it takes to
 * make one, as in 'identity=always starting_value=999'.  It lists only what
 * differs from the keyspace of a serial column.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"

#include "adopt/carried_settings.h"
#include "stored/key_values.h"

/* Enough for thirty years at a million keys a second, on each of 9,000 servers. */
#define ADOPTED_PARTITION_SIZE INT64CONST(1000000000000000)

/* NULL if it is not there. */
char *
carried_setting(const char *settings, const char *name)
{
	const char *found = strstr(psprintf(" %s", settings), psprintf(" %s=", name));

	if (found == NULL)
		return NULL;
	found += strlen(name) + 2;
	return pnstrdup(found, strcspn(found, " "));
}

static int64
carried_number(const char *settings, const char *name, int64 otherwise)
{
	char *value = carried_setting(settings, name);

	return value != NULL
			   ? DatumGetInt64(DirectFunctionCall1(int8in, CStringGetDatum(value)))
			   : otherwise;
}

int
key_bits_of(Oid type)
{
	return pg_leftmost_one_pos64(type_ceiling(type)) + 1;
}

/* The keyspace for a column of this type.  It is yet to be validated. */
Keyspace
carried_keyspace(const char *name, const char *settings, Oid type)
{
	Keyspace keyspace = keyspace_defaults(name);
	Layout *layout = &keyspace.layout;
	int64 key_bits = carried_number(settings, "key_bits", key_bits_of(type));

	keyspace.kind = KIND_ADOPTED;
	keyspace.minimum_value = carried_number(settings, "starting_value", 0);
	if (keyspace.minimum_value >= keyspace.maximum_value)
		keyspace.maximum_value = PG_INT64_MAX;
	layout->starting_value = keyspace.minimum_value;
	layout->partitions = carried_number(settings, "partitions", 0);
	layout->first_partition = carried_number(settings, "first_partition", 0);
	layout->partition_size =
		carried_number(settings, "partition_size", ADOPTED_PARTITION_SIZE);
	layout->key_bits = (int32) Max(Min(key_bits, 64), 0);

	/* A wider column shares it, and may come later. */
	if (layout_fault(layout) != NULL && carried_setting(settings, "key_bits") == NULL)
		layout->key_bits = 63;
	return keyspace;
}

static void
append_setting(StringInfo settings, const char *name, int64 value, int64 usual)
{
	if (value != usual)
		appendStringInfo(settings, "%s%s=%lld", settings->len > 0 ? " " : "", name,
						 (long long) value);
}

/* The key_bits of an adopted keyspace follow its columns. */
char *
carried_settings_of(const Keyspace *keyspace)
{
	const Layout *layout = &keyspace->layout;
	StringInfoData settings;

	initStringInfo(&settings);
	append_setting(&settings, "starting_value", layout->starting_value, 0);
	append_setting(&settings, "partitions", layout->partitions, 0);
	append_setting(&settings, "first_partition", layout->first_partition, 0);
	append_setting(&settings, "partition_size", layout->partition_size,
				   ADOPTED_PARTITION_SIZE);
	if (keyspace->kind != KIND_ADOPTED)
		append_setting(&settings, "key_bits", layout->key_bits, 0);
	return settings.data;
}

PG_FUNCTION_INFO_V1(skgen_carried_setting);
Datum
skgen_carried_setting(PG_FUNCTION_ARGS)
{
	char *value = carried_setting(text_to_cstring(PG_GETARG_TEXT_PP(0)),
								  text_to_cstring(PG_GETARG_TEXT_PP(1)));

	if (value == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(value));
}
