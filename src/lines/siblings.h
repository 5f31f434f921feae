/*
 * siblings.h
 *		The tables that may hold other lines of a new row's parent.
 */
#ifndef SKGEN_SIBLINGS_H
#define SKGEN_SIBLINGS_H

#include "lines/line_index.h"

typedef struct Siblings
{
	const Attachment *attachment;
	Relation table; /* that the row goes into */
	MemoryContext context;

	Oid root;	/* the same for all tables that share the numbering */
	Oid holder; /* the lowest table that, with its descendants, has all siblings */
	bool is_alone;

	List *descendants; /* of the holder, when the indexes were found */
	List *indexes;
	LineIndex *own_index;
} Siblings;

extern void siblings_init(Siblings *siblings, const Attachment *attachment,
						  Relation table);
extern List *siblings_indexes(Siblings *siblings);
extern Oid siblings_holder(Relation partition, Oid root, List *parent_columns);
extern void siblings_require_local(Oid table);
extern int64 line_number_after(const Siblings *siblings, int64 highest);

#endif /* SKGEN_SIBLINGS_H */
