/*
 * description.c
 *		What a worker is told about a keyspace, as text.
 *
 * It is the body of an SQL function, so each line is a comment.  It holds what
 * it takes to draw and to answer skgen_partition_of().
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "catalog/history.h"
#include "citus/description.h"
#include "draw/node.h"
#include "draw/progress.h"

#define NAME_LINE "-- keyspace "
#define DROPPED_LINE "-- dropped"
#define SETTINGS_LINE                                                                  \
	"-- run %lld from %lld, size %lld, bits %d, block %lld, adopted %d\n"
#define ENDED_RUN_LINE "-- ended run %lld from %lld, size %lld, to %lld\n"
#define LAST_KEY_LINE "-- last key %lld\n"

static List *
append_key(List *keys, int64 key)
{
	return lappend(keys, memcpy(palloc(sizeof(key)), &key, sizeof(key)));
}

/* The last key of each used partition but the coordinator's, as known here. */
List *
description_last_keys(const Keyspace *keyspace)
{
	ProgressScan *scan =
		progress_begin(keyspace, COORDINATOR_GROUP + 1, PG_INT32_MAX, false);
	List *keys = NIL;
	Progress progress;

	while (progress_next(scan, &progress))
		if (progress.used > 0)
			keys = append_key(keys, progress.range.first_key + (progress.used - 1));
	progress_end(scan);
	return keys;
}

/* A line break in the name would end the comment. */
static void
begin_description(StringInfo text, const char *name)
{
	initStringInfo(text);
	appendStringInfoString(text, NAME_LINE);
	for (const char *c = name; *c != '\0'; c++)
	{
		if (strchr("\n\r%", *c) != NULL)
			appendStringInfo(text, "%%%02x", *c);
		else
			appendStringInfoChar(text, *c);
	}
	appendStringInfoChar(text, '\n');
}

char *
description_write_dropped(const char *name)
{
	StringInfoData text;

	begin_description(&text, name);
	appendStringInfoString(&text, DROPPED_LINE);
	return text.data;
}

char *
description_write(const Keyspace *keyspace)
{
	const Layout *layout = &keyspace->layout;
	StringInfoData text;
	ListCell *cell;

	begin_description(&text, keyspace->name);
	appendStringInfo(&text, SETTINGS_LINE, (long long) keyspace->run,
					 (long long) layout->starting_value,
					 (long long) layout->partition_size, layout->key_bits,
					 (long long) keyspace->block_size, keyspace->kind == KIND_ADOPTED);

	foreach (cell, history_list(keyspace))
	{
		const EndedRun *ended = lfirst(cell);

		if (ended->has_keys)
			appendStringInfo(&text, ENDED_RUN_LINE, (long long) ended->run,
							 (long long) ended->starting_value,
							 (long long) ended->partition_size,
							 (long long) ended->last_offset);
	}

	foreach (cell, description_last_keys(keyspace))
		appendStringInfo(&text, LAST_KEY_LINE, (long long) *(int64 *) lfirst(cell));
	return text.data;
}

char *
description_add_key(const char *text, int64 last_key)
{
	return psprintf("%s" LAST_KEY_LINE, text, (long long) last_key);
}

static bool
read_name(Keyspace *keyspace, const char *line)
{
	StringInfoData name;
	unsigned int code;

	if (strncmp(line, NAME_LINE, strlen(NAME_LINE)) != 0)
		return false;

	initStringInfo(&name);
	for (const char *c = line + strlen(NAME_LINE); *c != '\0'; c++)
	{
		if (*c != '%')
			appendStringInfoChar(&name, *c);
		else if (strlen(c) > 2 && sscanf(c + 1, "%2x", &code) == 1 && code < 128)
		{
			appendStringInfoChar(&name, (char) code);
			c += 2;
		}
		else
			return false;
	}
	*keyspace = keyspace_defaults(name.data);
	return true;
}

static bool
read_settings(Keyspace *keyspace, const char *line)
{
	long long run, start, size, block;
	int bits, adopted;

	if (sscanf(line, SETTINGS_LINE, &run, &start, &size, &bits, &block, &adopted) != 6)
		return false;

	keyspace->run = run;
	keyspace->minimum_value = start;
	keyspace->layout =
		(Layout){.starting_value = start, .partition_size = size, .key_bits = bits};
	keyspace->block_size = block;
	keyspace->kind = adopted ? KIND_ADOPTED : KIND_PLAIN;
	keyspace->distributed = true;
	return run > 0 && block >= 0 && layout_fault(&keyspace->layout) == NULL;
}

static bool
read_detail(Description *description, const char *line)
{
	long long run, start, size, key;

	if (sscanf(line, LAST_KEY_LINE, &key) == 1)
	{
		description->last_keys = append_key(description->last_keys, key);
		return true;
	}
	if (sscanf(line, ENDED_RUN_LINE, &run, &start, &size, &key) == 4)
	{
		EndedRun *ended = palloc(sizeof(EndedRun));

		*ended = (EndedRun){.run = run,
							.starting_value = start,
							.partition_size = size,
							.has_keys = true,
							.last_offset = key};
		description->ended_runs = lappend(description->ended_runs, ended);
		return size > 0 && start <= key;
	}
	return false;
}

/* The text may come from a dump, so it is checked like any other input. */
Description
description_read(const char *function, const char *text)
{
	Description description = {.is_dropped = false};
	char *rest = NULL;
	char *line = strtok_r(pstrdup(text), "\n", &rest);
	bool is_valid = line != NULL && read_name(&description.keyspace, line) &&
					(line = strtok_r(NULL, "\n", &rest)) != NULL;

	description.is_dropped = is_valid && strcmp(line, DROPPED_LINE) == 0;
	if (is_valid && !description.is_dropped)
		is_valid = read_settings(&description.keyspace, line);
	while (is_valid && (line = strtok_r(NULL, "\n", &rest)) != NULL)
		is_valid = read_detail(&description, line);

	if (!is_valid)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_FUNCTION_DEFINITION),
			errmsg("function \"%s\" does not describe a keyspace", function),
			errdetail("The functions in this schema carry keyspaces to Citus workers."),
			errhint("Create yours in another schema, or call skgen_distribute()."));
	return description;
}
