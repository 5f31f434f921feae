/*
 * declared_settings.c
 *		Turns a keyspace's settings into the options of its declaration, and back.
 *
 * The options have the names of skgen_create()'s arguments, and describe the
 * keyspace as a reset would leave it.  Schema dumps carry them, so they are part
 * of the stored format.
 */
#include "postgres.h"

#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "port/pg_bswap.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "catalog/declared_settings.h"

static void
add_text(List **options, char *name, const char *value)
{
	*options =
		lappend(*options, makeDefElem(name, (Node *) makeString(pstrdup(value)), -1));
}

static void
add_number(List **options, char *name, int64 value)
{
	add_text(options, name, psprintf(INT64_FORMAT, value));
}

static void
add_flag(List **options, char *name, bool is_set)
{
	if (is_set)
		add_text(options, name, "true");
}

List *
settings_to_options(const Keyspace *keyspace)
{
	Layout first = keyspace_next_layout(keyspace, keyspace_initial_start(keyspace));
	List *options = NIL;

	if (keyspace->kind != KIND_PLAIN)
		add_text(&options, "kind", keyspace_kind_name(keyspace->kind));
	if (keyspace->kind == KIND_SERIES)
	{
		add_number(&options, "first_number", keyspace->minimum_value);
		return options;
	}

	if (layout_is_fixed(&first))
		add_number(&options, "partitions", first.partitions);
	add_number(&options, "first_partition", first.first_partition);
	add_number(&options, "partition_size", first.partition_size);
	add_number(&options, "minimum_value", keyspace->minimum_value);
	add_number(&options, "maximum_value", keyspace->maximum_value);
	if (keyspace->has_initial_value)
		add_number(&options, "initial_value", keyspace->initial_value);
	add_flag(&options, "cycle", keyspace->cycle);
	add_number(&options, "key_bits", first.key_bits);
	if (keyspace->block_size != 0)
		add_number(&options, "block_size", keyspace->block_size);
	add_flag(&options, "distributed", keyspace->distributed);
	add_flag(&options, "has_history",
			 keyspace->run > 1 || keyspace->next_partition_size != 0 ||
				 keyspace->layout.starting_value != first.starting_value);
	return options;
}

/* Remove an option from the list, and return it or NULL. */
static DefElem *
take(List **options, const char *name)
{
	ListCell *cell;

	foreach (cell, *options)
	{
		DefElem *option = lfirst(cell);

		if (strcmp(option->defname, name) == 0)
		{
			*options = foreach_delete_current(*options, cell);
			return option;
		}
	}
	return NULL;
}

static bool
take_number(List **options, const char *name, int64 *field)
{
	DefElem *option = take(options, name);

	if (option != NULL)
		*field = pg_strtoint64(defGetString(option));
	return option != NULL;
}

static bool
take_flag(List **options, const char *name)
{
	DefElem *option = take(options, name);

	return option != NULL && defGetBoolean(option);
}

static void
take_settings_of_keys(List **options, Keyspace *keyspace)
{
	Layout *layout = &keyspace->layout;
	DefElem *key_bits = take(options, "key_bits");

	take_number(options, "minimum_value", &keyspace->minimum_value);
	take_number(options, "maximum_value", &keyspace->maximum_value);
	keyspace->has_initial_value =
		take_number(options, "initial_value", &keyspace->initial_value);
	keyspace->cycle = take_flag(options, "cycle");
	take_number(options, "block_size", &keyspace->block_size);
	keyspace->distributed = take_flag(options, "distributed");
	keyspace->awaits_history = take_flag(options, "has_history");

	layout->starting_value = keyspace_initial_start(keyspace);
	take_number(options, "partitions", &layout->partitions);
	take_number(options, "first_partition", &layout->first_partition);
	if (key_bits != NULL)
		layout->key_bits = pg_strtoint32(defGetString(key_bits));
	if (!take_number(options, "partition_size", &layout->partition_size))
		layout->partition_size = layout_default_size(layout);
}

/*
 * Every backend, and a standby, must arrive at the same ids without storing them.
 * An offset then means the same key wherever it has this run id.
 *
 * The hash must be one that cannot be inverted.  Whoever could declare a keyspace
 * with the id of another's run could delete its offsets.
 */
static void
derive_ids(Keyspace *keyspace)
{
	char *identity =
		psprintf("%s " INT64_FORMAT " " INT64_FORMAT " %s",
				 keyspace_kind_name(keyspace->kind), keyspace->layout.starting_value,
				 keyspace->layout.partition_size, keyspace->name);
	Datum digest = DirectFunctionCall1(sha256_bytea, CStringGetTextDatum(identity));
	uint64 ids[2];

	memcpy(ids, VARDATA_ANY(DatumGetByteaPP(digest)), sizeof(ids));
	keyspace->id = (int64) pg_ntoh64(ids[0]);
	keyspace->run_id = (int64) pg_ntoh64(ids[1]);
}

/* An unused keyspace, with neither its declaration nor its owner set. */
Keyspace
settings_from_options(const char *name, List *options)
{
	Keyspace keyspace = keyspace_defaults(name);
	DefElem *kind = take(&options, "kind");

	if (kind != NULL)
		keyspace.kind = keyspace_kind_named(defGetString(kind));
	if (keyspace.kind == KIND_SERIES)
		take_number(&options, "first_number", &keyspace.minimum_value);
	else
		take_settings_of_keys(&options, &keyspace);

	if (options != NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unrecognized setting \"%s\" for keyspace \"%s\"",
					   linitial_node(DefElem, options)->defname, name),
				errhint("Create the keyspace with skgen_create()."));

	keyspace_validate(&keyspace);
	derive_ids(&keyspace);
	keyspace.started_at = GetCurrentTimestamp();
	return keyspace;
}
