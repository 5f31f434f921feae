/*
 * reach.h
 *		Whether a table suits the partitions that its strategy can choose.
 */
#ifndef SKGEN_REACH_H
#define SKGEN_REACH_H

#include "catalog/keyspace.h"
#include "columns/attachment.h"

extern void reach_check(const Attachment *attachment, const Keyspace *keyspace,
						const Keyspace *followed);

#endif /* SKGEN_REACH_H */
