/*
 * map_route.c
 *		Which partition of a table holds a natural key.
 *
 * The executor's own routing needs a whole row and a running INSERT.
 */
#include "postgres.h"

#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"
#include "utils/partcache.h"

#include "map/map_route.h"

/*
 * The partition that takes this natural key, or InvalidOid.  A unique index of
 * a partitioned table has every column of the partition key among its terms.
 */
Oid
route_terms(const NaturalKey *natural, Relation table, const NullableDatum *terms)
{
	PartitionKey key = RelationGetPartitionKey(table);
	PartitionDesc partitions = RelationGetPartitionDesc(table, true);
	PartitionBoundInfo bounds = partitions->boundinfo;
	Datum values[PARTITION_MAX_KEYS] = {0};
	bool isnull[PARTITION_MAX_KEYS] = {false};
	bool has_null = false;
	bool equal;
	int offset;
	int chosen;

	if (partitions->nparts == 0)
		return InvalidOid;

	for (int i = 0; i < key->partnatts; i++)
	{
		int term = 0;

		while (natural->term_columns[term] != key->partattrs[i])
			term++;
		Assert(term < natural->nterms);
		values[i] = terms[term].value;
		isnull[i] = terms[term].isnull;
		has_null |= isnull[i];
	}

	if (key->strategy == PARTITION_STRATEGY_HASH)
	{
		uint64 hash = compute_partition_hash_value(key->partnatts, key->partsupfunc,
												   key->partcollation, values, isnull);

		chosen = bounds->indexes[hash % bounds->nindexes];
	}
	else if (has_null)
		chosen = key->strategy == PARTITION_STRATEGY_LIST ? bounds->null_index : -1;
	else if (key->strategy == PARTITION_STRATEGY_LIST)
	{
		offset = partition_list_bsearch(key->partsupfunc, key->partcollation, bounds,
										values[0], &equal);
		chosen = offset >= 0 && equal ? bounds->indexes[offset] : -1;
	}
	else
	{
		offset = partition_range_datum_bsearch(key->partsupfunc, key->partcollation,
											   bounds, key->partnatts, values, &equal);
		chosen = bounds->indexes[offset + 1];
	}

	if (chosen < 0)
		chosen = bounds->default_index;
	return chosen < 0 ? InvalidOid : partitions->oids[chosen];
}
