/*
 * parent.h
 *		The partition of the row that a foreign key points to.
 */
#ifndef SKGEN_PARENT_H
#define SKGEN_PARENT_H

#include "catalog/handle.h"
#include "columns/attachment.h"

/* A keyspace that is only consulted.  Zero it, then set the name. */
typedef struct RelatedKeyspace
{
	const char *name;
	KeyspaceHandle handle;
} RelatedKeyspace;

typedef struct ParentLink ParentLink;

extern bool related_keyspace_locate(RelatedKeyspace *related, Oid role, int64 key,
									int64 *partition);

extern ParentLink *parent_link_open(Relation child, const Attachment *attachment);
extern const char *parent_link_keyspace(const ParentLink *link);
extern int64 parent_partition(ParentLink *link, TupleTableSlot *row,
							  const Layout *child_layout);

#endif /* SKGEN_PARENT_H */
