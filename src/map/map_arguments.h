/*
 * map_arguments.h
 *		Turning the values passed to skgen_map into columns of its table.
 */
#ifndef SKGEN_MAP_ARGUMENTS_H
#define SKGEN_MAP_ARGUMENTS_H

#include "map/natural_key.h"

typedef struct Arguments Arguments;

extern Arguments *arguments_create(const NaturalKey *natural, FunctionCallInfo fcinfo);
extern bool arguments_need_casts(const Arguments *arguments);
extern TupleTableSlot *arguments_to_row(Arguments *arguments, FunctionCallInfo fcinfo);
extern void arguments_check_nulls(const Arguments *arguments);

#endif /* SKGEN_MAP_ARGUMENTS_H */
