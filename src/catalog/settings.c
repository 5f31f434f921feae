/*
 * settings.c
 *		The defaults of a keyspace's settings, and the rules among them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "catalog/settings.h"

/* StreamSets' default, and skgen_create()'s. */
#define DEFAULT_MAXIMUM_VALUE INT64CONST(9223372036754776000)

static const char *const kind_names[] = {
	[KIND_PLAIN] = "plain",
	[KIND_ADOPTED] = "adopted",
	[KIND_SERIES] = "series",
};

/* What skgen_create() makes of a name alone. */
Keyspace
keyspace_defaults(const char *name)
{
	size_t length = strlen(name);
	Keyspace keyspace = {
		.owner = GetUserId(),
		.layout = {.starting_value = 1,
				   .partition_size = DEFAULT_OPEN_SIZE,
				   .key_bits = 63},
		.minimum_value = 1,
		.maximum_value = DEFAULT_MAXIMUM_VALUE,
		.run = 1,
	};

	if (length == 0 || length >= NAMEDATALEN)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("keyspace name is %zu bytes long", length),
				errhint("Choose a name of 1 to %d bytes.", NAMEDATALEN - 1));
	strlcpy(keyspace.name, name, NAMEDATALEN);
	return keyspace;
}

/* The starting value at creation and after a reset. */
int64
keyspace_initial_start(const Keyspace *keyspace)
{
	if (keyspace->has_initial_value &&
		keyspace->initial_value < keyspace->maximum_value)
		return keyspace->initial_value;
	return keyspace->minimum_value;
}

/* The layout of a later run. */
Layout
keyspace_next_layout(const Keyspace *keyspace, int64 starting_value)
{
	Layout layout = keyspace->layout;

	layout.starting_value = starting_value;
	if (keyspace->next_partition_size != 0)
		layout.partition_size = keyspace->next_partition_size;
	return layout;
}

static const char *
fault_starting_from(const Keyspace *keyspace, int64 starting_value)
{
	Layout layout = keyspace_next_layout(keyspace, starting_value);

	return layout_fault(&layout);
}

static const char *
fault_of(const Keyspace *keyspace)
{
	const char *fault = layout_fault(&keyspace->layout);

	if (fault != NULL)
		return fault;
	if (keyspace->run < 1 || keyspace->run == PG_INT64_MAX)
		return "The run's number is out of range.";
	if (keyspace->block_size < 0)
		return "block_size must be at least 1.";
	if (keyspace->next_partition_size < 0)
		return "partition_size must be at least 1.";
	if (keyspace->kind == KIND_SERIES)
		return NULL;
	if (keyspace->minimum_value >= keyspace->maximum_value)
		return "minimum_value must be below maximum_value.";

	fault = fault_starting_from(keyspace, keyspace_initial_start(keyspace));
	if (fault == NULL && keyspace->cycle)
		fault = fault_starting_from(keyspace, keyspace->minimum_value);
	return fault;
}

/* Refuse settings that cannot work now, after a reset or after a cycle. */
void
keyspace_validate(const Keyspace *keyspace)
{
	const char *fault = fault_of(keyspace);

	if (fault != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid settings for keyspace \"%s\"", keyspace->name),
			errdetail_internal("%s", fault),
			errhint(
				"A key is starting_value + 1 + partition * partition_size + n, and at most 2^key_bits - 1."));
}

const char *
keyspace_kind_name(KeyspaceKind kind)
{
	return kind_names[kind];
}

KeyspaceKind
keyspace_kind_named(const char *name)
{
	for (size_t kind = 0; kind < lengthof(kind_names); kind++)
		if (strcmp(name, kind_names[kind]) == 0)
			return (KeyspaceKind) kind;

	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unrecognized kind of keyspace \"%s\"", name),
			errhint("The kinds are plain, adopted and series."));
}
