/*
 * routing.h
 *		Round-robin for a column that routes rows to table partitions.
 */
#ifndef SKGEN_ROUTING_H
#define SKGEN_ROUTING_H

typedef enum RoutedBy
{
	ROUTED_BY_INSERT,
	ROUTED_BY_DEFAULT_KEY,
	ROUTED_BY_DEFAULT_PARTITION,
} RoutedBy;

extern RoutedBy routing_chose(Oid table, int64 key, int64 partition);

#endif /* SKGEN_ROUTING_H */
