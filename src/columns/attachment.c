/*
 * attachment.c
 *		What an attachment says, read from the trigger that embodies it.
 *
 * An attachment is stored nowhere but in its trigger, so it is dumped, cloned
 * onto partitions and dropped with no help from us:
 *
 *	CREATE TRIGGER ... BEFORE INSERT ON tbl FOR EACH ROW
 *	WHEN (true OR ROW(NEW.key [, NEW.partition]) IS NULL
 *			  [OR ROW([parent::regclass,] NEW.source, ...) IS NULL])
 *	EXECUTE FUNCTION skgen_catalog.fill_key(strategy, keyspace [, related keyspace])
 *
 * Line numbers use fill_line_number(), whose one optional argument is a series.
 *
 * As trigger arguments, column names would not survive a rename, nor column
 * numbers a restore.  PostgreSQL keeps a WHEN clause right through both and
 * records dependencies for it, and this one is folded to "true" before it runs.
 *
 * Anyone can write such a trigger by hand, so nothing in it is trusted.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/tables.h"
#include "columns/attachment.h"
#include "columns/trigger_order.h"
#include "columns/when_clause.h"
#include "compat.h"

#define MAX_TRIGGER_ARGUMENTS 3
#define CACHED_CONDITIONS 64

static const char *const strategy_names[] = {
	[STRATEGY_ROUND_ROBIN] = "round_robin",
	[STRATEGY_PARTITION_FROM] = "partition_from",
	[STRATEGY_PARENT] = "parent",
	[STRATEGY_RELATED_KEY] = "related_key",
	[STRATEGY_KEY_BY] = "key_by",
	[STRATEGY_LINE_NUMBERS] = "line_numbers",
};

/*
 * Reading a WHEN clause costs half as much as a whole single-row insert, so the
 * trees are remembered.  The text tells whether one is still right.
 */
static const Node *
condition_tree(const Trigger *trigger)
{
	static struct
	{
		MemoryContext context;
		char *condition;
		Node *tree;
	} cache[CACHED_CONDITIONS];
	const char *condition = trigger->tgqual;
	uint32 i = murmurhash32(trigger->tgoid) % CACHED_CONDITIONS;
	MemoryContext caller;

	if (cache[i].condition != NULL && strcmp(cache[i].condition, condition) == 0)
		return cache[i].tree;

	if (cache[i].context == NULL)
		cache[i].context = AllocSetContextCreate(TopMemoryContext, "skgen attachment",
												 ALLOCSET_SMALL_SIZES);
	cache[i].condition = NULL;
	MemoryContextReset(cache[i].context);
	caller = MemoryContextSwitchTo(cache[i].context);
	cache[i].tree = stringToNode(condition);
	cache[i].condition = pstrdup(condition);
	MemoryContextSwitchTo(caller);
	return cache[i].tree;
}

static bool
is_constant_true(const Node *node)
{
	return IsA(node, Const) && DatumGetBool(((const Const *) node)->constvalue);
}

/* The items of "ROW(...) IS NULL"; NIL for any other expression. */
static List *
row_items(Node *test)
{
	if (!IsA(test, NullTest) || !IsA(((NullTest *) test)->arg, RowExpr))
		return NIL;
	return ((RowExpr *) ((NullTest *) test)->arg)->args;
}

/* The numbers of these columns; NIL unless all items are plain columns. */
static List *
column_numbers(List *items)
{
	List *numbers = NIL;
	ListCell *cell;

	foreach (cell, items)
	{
		Var *column = lfirst(cell);

		if (!IsA(column, Var) || column->varattno <= 0)
			return NIL;
		numbers = lappend_int(numbers, column->varattno);
	}
	return numbers;
}

static bool
parse_arguments(Attachment *attachment, int count, char **arguments)
{
	if (count < 2)
		return false;
	for (Strategy strategy = 0; strategy < STRATEGY_LINE_NUMBERS; strategy++)
	{
		if (strcmp(arguments[0], strategy_names[strategy]) != 0)
			continue;
		if (count != (strategy == STRATEGY_RELATED_KEY ? 3 : 2))
			return false;
		attachment->strategy = strategy;
		attachment->keyspace = pstrdup(arguments[1]);
		attachment->related_keyspace = count == 3 ? pstrdup(arguments[2]) : NULL;
		return true;
	}
	return false;
}

static bool
parse_sources(Attachment *attachment, List *items)
{
	if (attachment->strategy == STRATEGY_PARENT && items != NIL)
	{
		Const *parent = linitial(items);

		if (!IsA(parent, Const) || parent->consttype != REGCLASSOID ||
			parent->constisnull)
			return false;
		attachment->parent = DatumGetObjectId(parent->constvalue);
		items = list_copy_tail(items, 1);
	}
	attachment->sources = column_numbers(items);

	if (attachment->strategy == STRATEGY_PARTITION_FROM ||
		attachment->strategy == STRATEGY_RELATED_KEY)
		return list_length(attachment->sources) == 1;
	return attachment->sources != NIL;
}

static bool
parse_condition(Attachment *attachment, const Trigger *trigger)
{
	bool has_sources = attachment->strategy != STRATEGY_ROUND_ROBIN;
	int max_filled = attachment->strategy == STRATEGY_LINE_NUMBERS ? 1 : 2;
	const BoolExpr *either;
	List *filled;

	if (trigger->tgqual == NULL)
		return false;
	either = (const BoolExpr *) condition_tree(trigger);
	if (!IsA(either, BoolExpr) || either->boolop != OR_EXPR ||
		list_length(either->args) != (has_sources ? 3 : 2) ||
		!is_constant_true(linitial(either->args)))
		return false;

	filled = column_numbers(row_items(lsecond(either->args)));
	if (filled == NIL || list_length(filled) > max_filled)
		return false;
	attachment->key_column = linitial_int(filled);
	if (list_length(filled) == 2)
		attachment->partition_column = lsecond_int(filled);

	return attachment->key_column != attachment->partition_column &&
		   (!has_sources || parse_sources(attachment, row_items(lthird(either->args))));
}

/* NULL if the trigger does not have the form of an attachment. */
static Attachment *
parse_trigger(Oid table, const Trigger *trigger, bool line_numbers)
{
	Attachment *attachment = palloc0(sizeof(Attachment));

	attachment->table = table;
	attachment->trigger_name = pstrdup(trigger->tgname);

	if (trigger->tgtype !=
		(TRIGGER_TYPE_ROW | TRIGGER_TYPE_BEFORE | TRIGGER_TYPE_INSERT))
		return NULL;
	if (line_numbers)
	{
		if (trigger->tgnargs > 1)
			return NULL;
		attachment->strategy = STRATEGY_LINE_NUMBERS;
		if (trigger->tgnargs == 1)
			attachment->keyspace = pstrdup(trigger->tgargs[0]);
	}
	else if (!parse_arguments(attachment, trigger->tgnargs, trigger->tgargs))
		return NULL;
	return parse_condition(attachment, trigger) ? attachment : NULL;
}

static Attachment *
parse_trigger_row(HeapTuple row, TupleDesc columns, bool line_numbers)
{
	Form_pg_trigger form = (Form_pg_trigger) GETSTRUCT(row);
	char *arguments[MAX_TRIGGER_ARGUMENTS];
	Trigger trigger = {
		.tgoid = form->oid,
		.tgname = NameStr(form->tgname),
		.tgtype = form->tgtype,
		.tgnargs = form->tgnargs,
		.tgargs = arguments,
	};
	Attachment *attachment;
	char *argument;
	Datum value;
	bool isnull;

	/* The arguments lie end to end, each with its terminator. */
	value = heap_getattr(row, Anum_pg_trigger_tgargs, columns, &isnull);
	argument = VARDATA(DatumGetByteaP(value));
	for (int i = 0; i < Min(form->tgnargs, MAX_TRIGGER_ARGUMENTS); i++)
	{
		arguments[i] = argument;
		argument += strlen(argument) + 1;
	}

	value = heap_getattr(row, Anum_pg_trigger_tgqual, columns, &isnull);
	trigger.tgqual = isnull ? NULL : TextDatumGetCString(value);

	attachment = parse_trigger(form->tgrelid, &trigger, line_numbers);
	if (attachment != NULL)
		attachment->cloned_from = form->tgparentid;
	return attachment;
}

/* The table of a trigger, and the trigger that it was cloned from. */
static Oid
locate_trigger(Oid trigger, Oid *cloned_from)
{
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;
	Oid table;

	ScanKeyInit(&key, Anum_pg_trigger_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(trigger));
	scan = systable_beginscan(catalog, TriggerOidIndexId, true, NULL, 1, &key);
	row = systable_getnext(scan);
	if (!HeapTupleIsValid(row))
		elog(ERROR, "could not find tuple for trigger %u", trigger);
	table = ((Form_pg_trigger) GETSTRUCT(row))->tgrelid;
	*cloned_from = ((Form_pg_trigger) GETSTRUCT(row))->tgparentid;
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return table;
}

TriggerData *
attachment_trigger_data(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function \"%s\" must be called as a trigger",
					   get_func_name(fcinfo->flinfo->fn_oid)));
	return (TriggerData *) fcinfo->context;
}

Attachment *
attachment_being_fired(const TriggerData *data, bool line_numbers)
{
	const Trigger *trigger = data->tg_trigger;
	Attachment *attachment = parse_trigger(RelationGetRelid(data->tg_relation),
										   when_clause_restored(data), line_numbers);

	if (attachment == NULL)
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("trigger \"%s\" on table \"%s\" is not a valid attachment",
					   trigger->tgname, RelationGetRelationName(data->tg_relation)),
				errhint("Drop the trigger, and call %s instead.",
						line_numbers ? "skgen_attach_line_numbers" : "skgen_attach"));
	trigger_order_require(data);
	when_clause_skip(data);
	if (trigger->tgisclone)
		locate_trigger(trigger->tgoid, &attachment->cloned_from);
	return attachment;
}

/*
 * The attachments of a table in firing order, or of all tables for InvalidOid.
 * No table is locked.  Malformed triggers are passed over, so that one user's
 * cannot break the listing for the others.
 */
List *
attachment_list(Oid table)
{
	Oid fill_key = catalog_function("fill_key", 0, NULL);
	Oid fill_line_number = catalog_function("fill_line_number", 0, NULL);
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	List *attachments = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, Anum_pg_trigger_tgrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));
	scan = systable_beginscan(catalog, TriggerRelidNameIndexId, true, NULL,
							  OidIsValid(table) ? 1 : 0, &key);
	while (HeapTupleIsValid(row = systable_getnext(scan)))
	{
		Oid function = ((Form_pg_trigger) GETSTRUCT(row))->tgfoid;
		Attachment *attachment;

		if (function != fill_key && function != fill_line_number)
			continue;
		attachment = parse_trigger_row(row, RelationGetDescr(catalog),
									   function == fill_line_number);
		if (attachment != NULL)
			attachments = lappend(attachments, attachment);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return attachments;
}

/* The attachment that a function's arguments name: a table, then its column. */
Attachment *
attachment_from_arguments(FunctionCallInfo fcinfo, bool line_numbers)
{
	Oid table = PG_GETARG_OID(0);
	char *column = text_to_cstring(PG_GETARG_TEXT_PP(1));
	List *attachments = OidIsValid(table) ? attachment_list(table) : NIL;
	ListCell *cell;

	foreach (cell, attachments)
	{
		Attachment *attachment = lfirst(cell);

		if (attachment->key_column == get_attnum(table, column) &&
			(attachment->strategy == STRATEGY_LINE_NUMBERS) == line_numbers)
			return attachment;
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("column \"%s\" has no such attachment", column));
}

/* The table that was attached: this one, or a partitioned table above it. */
Oid
attachment_root(const Attachment *attachment)
{
	Oid table = attachment->table;

	for (Oid trigger = attachment->cloned_from; OidIsValid(trigger);)
		table = locate_trigger(trigger, &trigger);
	return table;
}

static NullableDatum
text_or_null(const char *string)
{
	return (NullableDatum){string ? CStringGetTextDatum(string) : 0, string == NULL};
}

/* NULL for InvalidAttrNumber, and if the table was dropped a moment ago. */
static NullableDatum
column_name(Oid table, AttrNumber column)
{
	return text_or_null(get_attname(table, column, true));
}

static Datum
column_names(Oid table, List *columns)
{
	ArrayBuildState *names = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell *cell;

	foreach (cell, columns)
	{
		NullableDatum name = column_name(table, lfirst_int(cell));

		accumArrayResult(names, name.value, name.isnull, TEXTOID, CurrentMemoryContext);
	}
	return makeArrayResult(names, CurrentMemoryContext);
}

static void
describe(const Attachment *attachment, ReturnSetInfo *result)
{
	NullableDatum fields[] = {
		{ObjectIdGetDatum(attachment->table)},
		column_name(attachment->table, attachment->key_column),
		text_or_null(attachment->keyspace),
		text_or_null(strategy_names[attachment->strategy]),
		{column_names(attachment->table, attachment->sources)},
		column_name(attachment->table, attachment->partition_column),
		{ObjectIdGetDatum(attachment->parent), !OidIsValid(attachment->parent)},
		text_or_null(attachment->related_keyspace),
		text_or_null(attachment->trigger_name),
	};
	Datum values[lengthof(fields)];
	bool nulls[lengthof(fields)];

	for (int i = 0; i < lengthof(fields); i++)
	{
		values[i] = fields[i].value;
		nulls[i] = fields[i].isnull;
	}
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

PG_FUNCTION_INFO_V1(skgen_list_attachments);
Datum
skgen_list_attachments(PG_FUNCTION_ARGS)
{
	List *attachments =
		attachment_list(PG_ARGISNULL(0) ? InvalidOid : PG_GETARG_OID(0));
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach (cell, attachments)
	{
		const Attachment *attachment = lfirst(cell);

		if (!OidIsValid(attachment->cloned_from))
			describe(attachment, (ReturnSetInfo *) fcinfo->resultinfo);
	}
	return (Datum) 0;
}
