/*
 * natural_key.h
 *		The unique index by which skgen_map finds a table's rows.
 */
#ifndef SKGEN_NATURAL_KEY_H
#define SKGEN_NATURAL_KEY_H

#include "nodes/execnodes.h"

/*
 * The caller of skgen_map gives a value for each of the "columns".  The index
 * compares "terms": those same values, unless it has expressions.
 */
typedef struct NaturalKey
{
	Oid table;
	Oid index;
	List *columns; /* attribute numbers, as the index first mentions them */
	List *terms;   /* expressions over the table */
	int nterms;
	AttrNumber *term_columns; /* 0 for an expression */
	ExprState **term_states;  /* NULL for a column */
	bool has_expressions;
	bool nulls_match; /* the index is NULLS NOT DISTINCT */
	List *predicate_clauses;
	ExprState *predicate; /* NULL unless the index is partial */

	char *key_column;
	AttrNumber key_attnum;
	Oid key_type; /* the base type, if a domain */

	EState *estate; /* owns all of this, and evaluates the expressions */
} NaturalKey;

extern NaturalKey *natural_key_choose(Oid table_or_index, const char *key_column,
									  FunctionCallInfo call, EState *estate);
extern NaturalKey *natural_key_of_partition(const NaturalKey *parent, Oid partition);
extern void natural_key_require_select(const NaturalKey *natural);
extern void natural_key_require_insert(const NaturalKey *natural);

extern bool natural_key_applies_to(const NaturalKey *natural, TupleTableSlot *row);
extern bool natural_key_terms(const NaturalKey *natural, TupleTableSlot *row,
							  NullableDatum *terms);
extern int64 natural_key_surrogate(const NaturalKey *natural, Datum key, bool isnull);
extern void natural_key_report_lost_row(const NaturalKey *natural);

extern Oid index_equality_operator(Relation index, int term);

#endif /* SKGEN_NATURAL_KEY_H */
