/*
 * line_numbers.c
 *		The trigger that numbers each parent's children 1, 2, 3.
 */
#include "postgres.h"

#include "utils/rel.h"

#include "catalog/keyspace_row.h"
#include "columns/lookup.h"
#include "columns/rows.h"
#include "lines/series_lines.h"
#include "lines/table_lines.h"

/* What one statement keeps for one attachment of one table or partition. */
typedef struct LineTrigger
{
	Siblings siblings;
	IntegerColumn number;
	ColumnValues parent;

	/* One of these is NULL. */
	TableLines *from_table;
	SeriesLines *from_series;
} LineTrigger;

static LineTrigger *
prepare_trigger(const TriggerData *data)
{
	const Attachment *attachment = attachment_being_fired(data, true);
	LineTrigger *trigger = palloc0(sizeof(LineTrigger));

	/* Until the update, connections with the library of 1.0.0 take other locks. */
	catalog_require_current();
	siblings_init(&trigger->siblings, attachment, data->tg_relation);
	integer_column_init(&trigger->number, attachment->table, attachment->key_column);
	column_values_init(&trigger->parent, attachment->sources);
	if (attachment->keyspace != NULL)
		trigger->from_series =
			series_lines_create(data, &trigger->siblings, &trigger->parent);
	else
		trigger->from_table =
			table_lines_create(data, &trigger->siblings, &trigger->parent);
	return trigger;
}

static AttrNumber
null_parent_column(const ColumnValues *parent)
{
	for (int i = 0; i < list_length(parent->columns); i++)
		if (parent->nulls[i])
			return list_nth_int(parent->columns, i);
	return InvalidAttrNumber;
}

static HeapTuple
number_row(LineTrigger *trigger, HeapTuple tuple, TupleTableSlot *row)
{
	Relation table = trigger->siblings.table;
	bool parent_changed;
	AttrNumber null_column;
	int64 supplied = 0;
	int64 number;
	Datum value;

	if (trigger->from_series != NULL)
		series_lines_settle(trigger->from_series);
	parent_changed = column_values_read(&trigger->parent, row);
	null_column = null_parent_column(&trigger->parent);
	integer_column_read(&trigger->number, row, &supplied);
	if (null_column != InvalidAttrNumber)
	{
		if (supplied == 0)
			ereport(
				ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("new row of table \"%s\" has no parent",
					   RelationGetRelationName(table)),
				errdetail(
					"Column \"%s\" is null, and column \"%s\" is numbered for each parent.",
					column_name_of(table, null_column),
					column_name_of(table, trigger->number.number)),
				errhint("Supply the parent, or the row's own number."),
				errtablecol(table, null_column));
		if (trigger->from_table != NULL)
			table_lines_pass_orphan(trigger->from_table);
		return tuple;
	}

	number = trigger->from_series != NULL
				 ? series_lines_claim(trigger->from_series, supplied, parent_changed)
				 : table_lines_claim(trigger->from_table, supplied, parent_changed);
	if (supplied != 0)
		return tuple;
	value = integer_column_datum(&trigger->number, table, number);
	return row_with_values(row, 1, &trigger->number.number, &value);
}

PG_FUNCTION_INFO_V1(skgen_number_line);
Datum
skgen_number_line(PG_FUNCTION_ARGS)
{
	TriggerData *data = attachment_trigger_data(fcinfo);

	if (fcinfo->flinfo->fn_extra == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		fcinfo->flinfo->fn_extra = prepare_trigger(data);
		MemoryContextSwitchTo(caller);
	}
	return PointerGetDatum(
		number_row(fcinfo->flinfo->fn_extra, data->tg_trigtuple, data->tg_trigslot));
}

/*
 * The name in the script of 1.0.0.  The update changes it, so that connections
 * which keep that release's library, and its other locks, number no more lines.
 */
PG_FUNCTION_INFO_V1(skgen_fill_line_number);
Datum
skgen_fill_line_number(PG_FUNCTION_ARGS)
{
	return skgen_number_line(fcinfo);
}
