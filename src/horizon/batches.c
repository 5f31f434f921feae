/*
 * batches.c
 *		Returns a consumer's keys, and the same again if the plan repeats the call.
 *
 * The planner may put skgen_consume() on the inner side of a join.  If it is in a
 * select list, or takes an argument from a table, it then runs for each outer row.
 * Were each run to move the position, only the first row would meet the keys, and
 * the others would be lost.  So each place in a statement consumes once for each
 * set of arguments, as a call in FROM with constant arguments does anyway.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "funcapi.h"
#include "utils/datum.h"
#include "utils/tuplestore.h"

#include "horizon/batches.h"
#include "key_map.h"

/* fn_extra maps the hash of a request to a chain of these. */
typedef struct Answer
{
	struct Answer *next;
	int64 keyspace_id;
	Datum consumer;
	uint64 max_keys;
	int count;
	Span keys[FLEXIBLE_ARRAY_MEMBER];
} Answer;

static int64
hash_request(const Request *request)
{
	return (int64) hash_bytes_extended(
		(const unsigned char *) VARDATA_ANY(request->consumer),
		VARSIZE_ANY_EXHDR(request->consumer),
		(uint64) request->keyspace->id + request->max_keys);
}

static bool
is_answer_to(const Answer *answer, const Request *request)
{
	return answer->keyspace_id == request->keyspace->id &&
		   answer->max_keys == request->max_keys &&
		   datum_image_eq(answer->consumer, PointerGetDatum(request->consumer), false,
						  -1);
}

static const Answer *
find_answer(key_map_hash *answers, const Request *request)
{
	const KeyMapEntry *entry =
		answers != NULL ? key_map_lookup(answers, hash_request(request)) : NULL;
	const Answer *answer = entry != NULL ? entry->pointer : NULL;

	while (answer != NULL && !is_answer_to(answer, request))
		answer = answer->next;
	return answer;
}

static const Answer *
remember(FmgrInfo *site, const Request *request, const List *batches)
{
	MemoryContext caller = MemoryContextSwitchTo(site->fn_mcxt);
	Answer *answer = palloc_extended(
		offsetof(Answer, keys) + list_length(batches) * sizeof(Span), MCXT_ALLOC_HUGE);
	KeyMapEntry *entry;
	ListCell *cell;
	bool found;

	answer->keyspace_id = request->keyspace->id;
	answer->consumer = datumCopy(PointerGetDatum(request->consumer), false, -1);
	answer->max_keys = request->max_keys;
	answer->count = list_length(batches);
	foreach (cell, batches)
		answer->keys[foreach_current_index(cell)] = ((Batch *) lfirst(cell))->keys;

	if (site->fn_extra == NULL)
		site->fn_extra = key_map_create(site->fn_mcxt, 2, NULL);
	entry = key_map_insert(site->fn_extra, hash_request(request), &found);
	answer->next = found ? entry->pointer : NULL;
	entry->pointer = answer;
	MemoryContextSwitchTo(caller);
	return answer;
}

/* Set the function's result, consuming unless this is a repeated call. */
void
batches_return(FunctionCallInfo fcinfo, const Request *request, ConsumeFunction consume)
{
	const ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	const Answer *answer = find_answer(fcinfo->flinfo->fn_extra, request);

	InitMaterializedSRF(fcinfo, 0);
	if (answer == NULL)
		answer = remember(fcinfo->flinfo, request, consume(request));

	for (int i = 0; i < answer->count; i++)
	{
		const Span *keys = &answer->keys[i];
		Datum values[] = {Int64GetDatum(keys->partition),
						  Int64GetDatum(keys->first_key),
						  Int64GetDatum(keys->last_key)};
		bool nulls[] = {keys->partition == MANY_PARTITIONS, false, false};

		tuplestore_putvalues(set->setResult, set->setDesc, values, nulls);
	}
}
