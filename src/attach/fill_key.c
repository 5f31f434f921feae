/*
 * fill_key.c
 *		The trigger that gives each new row of an attached table its key.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "attach/bypass.h"
#include "attach/key_by.h"
#include "attach/ordered_batch.h"
#include "attach/parent.h"
#include "attach/reach.h"
#include "attach/routing.h"
#include "catalog/system_rows.h"
#include "citus/citus.h"
#include "columns/attachment.h"
#include "columns/integer_column.h"
#include "columns/lookup.h"
#include "columns/rows.h"
#include "columns/splice.h"
#include "draw/draw.h"

/* What one statement keeps for one attachment of one table or partition. */
typedef struct KeyFiller
{
	const Attachment *attachment;
	Relation table;
	Oid root;
	Oid owner;
	MemoryContext context;
	DrawState draw;
	KeyspaceHandle supplier; /* current if the inserter may draw as well */
	bool in_ordered_batch;

	IntegerColumn key;
	Splice key_splice;		 /* if the key is all that there is to fill */
	IntegerColumn partition; /* if the attachment has one */
	RelatedKeyspace own;	 /* to locate supplied keys */

	IntegerColumn source;	 /* partition_from and related_key */
	RelatedKeyspace related; /* related_key */
	ValueHasher *hashers;	 /* key_by */
	ParentLink *parent;		 /* parent; opened when a row first needs it */
} KeyFiller;

static ValueHasher *
prepare_hashers(Relation table, List *columns)
{
	ValueHasher *hashers = palloc(list_length(columns) * sizeof(ValueHasher));
	ListCell *cell;

	foreach (cell, columns)
	{
		Form_pg_attribute column =
			TupleDescAttr(RelationGetDescr(table), lfirst_int(cell) - 1);

		key_by_prepare(&hashers[foreach_current_index(cell)], column->atttypid,
					   column->attcollation);
	}
	return hashers;
}

static KeyFiller *
make_filler(Relation table, const Attachment *attachment)
{
	KeyFiller *filler = palloc0(sizeof(KeyFiller));

	citus_require_whole_table(attachment->table, "attach a keyspace to");
	if (attachment->strategy == STRATEGY_PARENT)
		citus_require_whole_table(attachment->parent, "follow a parent in");

	filler->attachment = attachment;
	filler->table = table;
	filler->root = attachment_root(attachment);
	filler->owner = table_owner(filler->root);
	filler->context = CurrentMemoryContext;
	filler->in_ordered_batch = ordered_batch_is_running();
	filler->own.name = attachment->keyspace;
	filler->related.name = attachment->related_keyspace;

	integer_column_init(&filler->key, attachment->table, attachment->key_column);
	if (attachment->partition_column != InvalidAttrNumber)
		integer_column_init(&filler->partition, attachment->table,
							attachment->partition_column);

	/* A foreign partition's bounds are tested only if the trigger returns a new row. */
	if (attachment->partition_column == InvalidAttrNumber &&
		table->rd_rel->relkind == RELKIND_RELATION)
		splice_init(&filler->key_splice, RelationGetDescr(table),
					attachment->key_column);

	if (attachment->strategy == STRATEGY_PARTITION_FROM ||
		attachment->strategy == STRATEGY_RELATED_KEY)
		integer_column_init(&filler->source, attachment->table,
							linitial_int(attachment->sources));
	else if (attachment->strategy == STRATEGY_KEY_BY)
		filler->hashers = prepare_hashers(table, attachment->sources);
	return filler;
}

static inline DrawState *
ready_state(KeyFiller *filler)
{
	if (unlikely(!draw_is_ready(&filler->draw, filler->owner)))
		draw_open(&filler->draw, filler->attachment->keyspace, filler->owner);
	return &filler->draw;
}

static pg_attribute_always_inline int64
read_source(const KeyFiller *filler, TupleTableSlot *row)
{
	NullableDatum source = row_column(row, filler->source.number);

	if (unlikely(source.isnull))
		ereport(
			ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("column \"%s\" of table \"%s\" must not be null",
				   column_name_of(filler->table, filler->source.number),
				   RelationGetRelationName(filler->table)),
			errdetail("It decides the partition that column \"%s\" gets its key from.",
					  column_name_of(filler->table, filler->key.number)),
			errhint("Supply a value for it, or the row's own key."),
			errtablecol(filler->table, filler->source.number));
	return integer_column_value(&filler->source, source.value);
}

static pg_noinline int64
partition_of_related_key(KeyFiller *filler, TupleTableSlot *row)
{
	int64 key = read_source(filler, row);
	int64 partition;

	if (!related_keyspace_locate(&filler->related, filler->owner, key, &partition))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("key %lld is in no partition of keyspace \"%s\"", (long long) key,
				   filler->related.name),
			errdetail("Column \"%s\" of table \"%s\" decides the partition of its row.",
					  column_name_of(filler->table, filler->source.number),
					  RelationGetRelationName(filler->table)),
			errhint("Use a key of that keyspace, or supply the row's own key."),
			errtablecol(filler->table, filler->source.number));
	return partition;
}

static pg_noinline int64
partition_of_parent(KeyFiller *filler, TupleTableSlot *row)
{
	if (filler->parent == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(filler->context);

		filler->parent = parent_link_open(filler->table, filler->attachment);
		MemoryContextSwitchTo(caller);
	}
	return parent_partition(filler->parent, row,
							&ready_state(filler)->handle.keyspace->layout);
}

static pg_attribute_always_inline int64
partition_of_values(KeyFiller *filler, TupleTableSlot *row)
{
	uint64 hash = key_by_row(filler->hashers, filler->attachment->sources, row);
	const Keyspace *keyspace = ready_state(filler)->handle.keyspace;

	if (unlikely(!layout_is_fixed(&keyspace->layout)))
		keyspace_require_fixed(keyspace, "key_by");
	return key_by_partition(&keyspace->layout, hash);
}

static pg_attribute_always_inline int64
choose_partition(KeyFiller *filler, TupleTableSlot *row)
{
	switch (filler->attachment->strategy)
	{
		case STRATEGY_PARTITION_FROM:
			return read_source(filler, row);
		case STRATEGY_PARENT:
			return partition_of_parent(filler, row);
		case STRATEGY_RELATED_KEY:
			return partition_of_related_key(filler, row);
		case STRATEGY_KEY_BY:
			return partition_of_values(filler, row);
		default:
			return draw_turn(ready_state(filler));
	}
}

static void
refuse_partition(const KeyFiller *filler, int64 given, int64 expected)
{
	ereport(
		ERROR, errcode(ERRCODE_CHECK_VIOLATION),
		errmsg("new row of table \"%s\" belongs in partition %lld of keyspace \"%s\"",
			   RelationGetRelationName(filler->table), (long long) expected,
			   filler->attachment->keyspace),
		errdetail("Its column \"%s\" holds %lld.",
				  column_name_of(filler->table, filler->partition.number),
				  (long long) given),
		errhint("Leave the column out of the insert, or make it null."),
		errtablecol(filler->table, filler->partition.number));
}

/* A partition that the row brings takes the place of a turn, but of nothing else. */
static pg_attribute_always_inline int64
draw_key(KeyFiller *filler, TupleTableSlot *row, bool has_partition, int64 *partition)
{
	if (filler->attachment->strategy != STRATEGY_ROUND_ROBIN)
	{
		int64 chosen = choose_partition(filler, row);

		if (has_partition && *partition != chosen)
			refuse_partition(filler, *partition, chosen);
		*partition = chosen;
	}
	else if (!has_partition && unlikely(filler->in_ordered_batch))
		*partition = ordered_batch_turn(ready_state(filler));
	else if (!has_partition)
		return draw_in_turn(ready_state(filler), partition);

	return draw_keys(ready_state(filler), *partition, 1);
}

/* The partition to store beside a supplied key. */
static int64
partition_of_supplied_key(KeyFiller *filler, TupleTableSlot *row, int64 key)
{
	int64 partition;

	if (related_keyspace_locate(&filler->own, filler->owner, key, &partition))
		return partition;
	return choose_partition(filler, row);
}

/*
 * A row has both key and partition.  If a default gave it one of them, that
 * took a turn without knowing of the other, and the row has been routed by it.
 */
static void
check_routing(const KeyFiller *filler, RoutedBy routed_by)
{
	AttrNumber routing = routed_by == ROUTED_BY_DEFAULT_KEY ? filler->key.number
															: filler->partition.number;
	AttrNumber supplied = routed_by == ROUTED_BY_DEFAULT_KEY ? filler->partition.number
															 : filler->key.number;

	if (routed_by != ROUTED_BY_INSERT)
		ereport(
			ERROR, errcode(ERRCODE_CHECK_VIOLATION),
			errmsg(
				"new row of table \"%s\" has a value for column \"%s\" but none for \"%s\"",
				get_rel_name(filler->root), column_name_of(filler->table, supplied),
				column_name_of(filler->table, routing)),
			errdetail(
				"The table is partitioned by the missing column, whose default cannot see the other."),
			errhint(
				"Supply both or neither. skgen_partition_of() and skgen_next() give one from the other."),
			errtablecol(filler->table, routing));
}

/* The table's key check will move the partition, which takes the right to draw. */
static void
check_supplier(KeyFiller *filler, int64 key)
{
	DrawState *draw = ready_state(filler);
	const Keyspace *keyspace = draw->handle.keyspace;
	int64 partition;
	Claim *claim;

	if (handle_is_current(&filler->supplier, GetUserId()) ||
		!layout_locate(&keyspace->layout, key, &partition))
		return;

	claim = draw_take_claim(draw, partition);
	if (key - claim->range.first_key >= counter_used(claim->counter))
		handle_open(&filler->supplier, keyspace->name, GetUserId(), RIGHT_DRAW, NoLock);
}

/* What a row lacks: its key, its partition, both or neither. */
typedef struct Missing
{
	int count;
	AttrNumber columns[2];
	Datum values[2];
} Missing;

static void
add_value(Missing *missing, KeyFiller *filler, IntegerColumn *column, int64 value)
{
	missing->columns[missing->count] = column->number;
	missing->values[missing->count++] =
		integer_column_datum(column, filler->table, value);
}

static pg_noinline Missing
choose_values(KeyFiller *filler, TupleTableSlot *row)
{
	bool stores_partition = filler->partition.number != InvalidAttrNumber;
	int64 key = 0;
	int64 partition = 0;
	bool has_key, has_partition;
	RoutedBy routed_by;
	Missing missing = {0};

	has_key = integer_column_read(&filler->key, row, &key);
	has_partition =
		stores_partition && integer_column_read(&filler->partition, row, &partition);
	routed_by = routing_chose(filler->root, key, partition);

	if (has_key)
	{
		if (has_partition)
			check_routing(filler, routed_by);
		else if (stores_partition)
			partition = partition_of_supplied_key(filler, row, key);
		check_supplier(filler, key);
	}
	else
	{
		key = draw_key(filler, row, has_partition, &partition);
		add_value(&missing, filler, &filler->key, draw_remember(&filler->draw, key));
	}

	if (stores_partition && !has_partition)
		add_value(&missing, filler, &filler->partition, partition);
	return missing;
}

/* The same for most rows: those that lack a key, and have no partition column. */
static pg_attribute_always_inline Datum
choose_key(KeyFiller *filler, TupleTableSlot *row)
{
	int64 partition = 0;
	int64 key = draw_key(filler, row, false, &partition);

	return integer_column_datum(&filler->key, filler->table,
								draw_remember(&filler->draw, key));
}

static inline void
set_value(TupleTableSlot *row, AttrNumber column, Datum value)
{
	row->tts_values[column - 1] = value;
	row->tts_isnull[column - 1] = false;
}

static pg_noinline void
fill_missing(KeyFiller *filler, TupleTableSlot *row)
{
	Missing missing = choose_values(filler, row);

	for (int i = 0; i < missing.count; i++)
		set_value(row, missing.columns[i], missing.values[i]);
}

static void
fill_values(void *arg, TupleTableSlot *row)
{
	KeyFiller *filler = arg;

	if (likely(row->tts_isnull[filler->key.number - 1] &&
			   filler->partition.number == InvalidAttrNumber))
		set_value(row, filler->key.number, choose_key(filler, row));
	else
		fill_missing(filler, row);
}

static pg_noinline HeapTuple
rebuild_row(KeyFiller *filler, const TriggerData *data)
{
	Missing missing = choose_values(filler, data->tg_trigslot);

	if (missing.count == 0)
		return data->tg_trigtuple;
	return row_with_values(data->tg_trigslot, missing.count, missing.columns,
						   missing.values);
}

static pg_noinline KeyFiller *
start_filling(FunctionCallInfo fcinfo)
{
	TriggerData *data = attachment_trigger_data(fcinfo);
	MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
	KeyFiller *filler =
		make_filler(data->tg_relation, attachment_being_fired(data, false));

	MemoryContextSwitchTo(caller);
	bypass_trigger(data, fill_values, filler);
	return fcinfo->flinfo->fn_extra = filler;
}

PG_FUNCTION_INFO_V1(skgen_fill_key);
Datum
skgen_fill_key(PG_FUNCTION_ARGS)
{
	const TriggerData *data = (TriggerData *) fcinfo->context;
	KeyFiller *filler = fcinfo->flinfo->fn_extra;

	if (unlikely(filler == NULL))
		filler = start_filling(fcinfo);
	if (unlikely(!splice_open(&filler->key_splice, data)))
		return PointerGetDatum(rebuild_row(filler, data));

	splice_store(&filler->key_splice, data, choose_key(filler, data->tg_trigslot));
	return PointerGetDatum(data->tg_trigtuple);
}

/*
 * Raises, while attaching, the errors that would meet every insert.  Rights are
 * not among them: those are the owner's at the time of the insert.
 */
PG_FUNCTION_INFO_V1(skgen_check_attachment);
Datum
skgen_check_attachment(PG_FUNCTION_ARGS)
{
	const Attachment *attachment = attachment_from_arguments(fcinfo, false);
	Relation table = table_open(attachment->table, AccessShareLock);
	const Keyspace *keyspace = keyspace_get(attachment->keyspace);
	const char *followed = attachment->related_keyspace;

	make_filler(table, attachment);
	if (attachment->strategy == STRATEGY_PARENT)
		followed = parent_link_keyspace(parent_link_open(table, attachment));
	else if (attachment->strategy == STRATEGY_RELATED_KEY)
		keyspace_get(followed);
	else if (attachment->strategy == STRATEGY_KEY_BY)
		keyspace_require_fixed(keyspace, "key_by");
	reach_check(attachment, keyspace, followed ? keyspace_find(followed) : NULL);

	table_close(table, AccessShareLock);
	PG_RETURN_VOID();
}
