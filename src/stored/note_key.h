/*
 * note_key.h
 *		Seeing each key that is being stored.
 */
#ifndef SKGEN_NOTE_KEY_H
#define SKGEN_NOTE_KEY_H

#include "draw/draw.h"
#include "stored/key_columns.h"
#include "stored/key_values.h"

/*
 * What one statement keeps for one key check of one table or partition.  The
 * caller zeroes it, and sets the first two members.
 */
typedef struct NoteSite
{
	KeyColumn column; /* with a type that holds keys */
	MemoryContext statement;

	const Keyspace *drawn_from; /* only to compare with draw_last */

	/* Set when a row brings a key that was not just drawn. */
	uint64 generation;
	bool counts;
	DrawState draw;
	Claim *claim;	/* the last one used */
	bool is_remote; /* another Citus node draws from its partition */
	bool has_far_keys;
} NoteSite;

extern void note_key(NoteSite *site, Oid table, int64 key);

/* A key that this transaction has just drawn needs nothing more. */
static pg_attribute_always_inline void
note_value(NoteSite *site, Oid table, Datum value)
{
	int64 key;

	if (likely(site->column.type == INT8OID))
		key = DatumGetInt64(value);
	else if (!key_from_datum(value, site->column.type, &key))
		return;

	if (unlikely(key != draw_last.key || site->drawn_from != draw_last.keyspace ||
				 site->drawn_from == NULL))
		note_key(site, table, key);
}

#endif /* SKGEN_NOTE_KEY_H */
