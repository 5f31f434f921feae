/*
 * map_sql.h
 *		Finding and inserting the row of a natural key with SQL statements.
 */
#ifndef SKGEN_MAP_SQL_H
#define SKGEN_MAP_SQL_H

#include "executor/spi.h"

#include "map/natural_key.h"
#include "map/row_home.h"

extern SPIPlanPtr map_sql_plan_find(const NaturalKey *natural, RowHome home,
									uint32 null_terms);
extern SPIPlanPtr map_sql_plan_insert(const NaturalKey *natural, RowHome home,
									  bool yield);

extern bool map_sql_find(SPIPlanPtr plan, const NaturalKey *natural,
						 NullableDatum *terms, int64 *key);
extern bool map_sql_insert(SPIPlanPtr plan, const NaturalKey *natural,
						   TupleTableSlot *given);

#endif /* SKGEN_MAP_SQL_H */
