/*
 * routing.h
 *		Round-robin for a column that routes rows to table partitions.
 */
#ifndef SKGEN_ROUTING_H
#define SKGEN_ROUTING_H

extern bool routing_chose(Oid table, int64 partition);

#endif /* SKGEN_ROUTING_H */
