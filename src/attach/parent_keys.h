/*
 * parent_keys.h
 *		How a child table refers to its parent, and how the parent is keyed.
 */
#ifndef SKGEN_PARENT_KEYS_H
#define SKGEN_PARENT_KEYS_H

#include "columns/attachment.h"

typedef struct ForeignKey
{
	Oid oid;
	int count;
	AttrNumber parent_columns[INDEX_MAX_KEYS]; /* in the order of the sources */
	Oid operators[INDEX_MAX_KEYS];			   /* parent = child */
} ForeignKey;

/* Where the partition of a parent row is found.  Either column may be missing. */
typedef struct ParentKeys
{
	AttrNumber partition_column;
	AttrNumber key_column;
	const char *keyspace; /* of the key column */
} ParentKeys;

extern void foreign_key_find(ForeignKey *key, Relation child,
							 const Attachment *attachment);
extern int foreign_key_position(const ForeignKey *key, AttrNumber parent_column);
extern ParentKeys parent_keys_find(Relation parent, const ForeignKey *key);

#endif /* SKGEN_PARENT_KEYS_H */
