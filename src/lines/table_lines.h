/*
 * table_lines.h
 *		Line numbers that go on from a parent's highest row.
 */
#ifndef SKGEN_TABLE_LINES_H
#define SKGEN_TABLE_LINES_H

#include "columns/column_values.h"
#include "lines/siblings.h"

typedef struct TableLines TableLines;

extern TableLines *table_lines_create(const TriggerData *data, Siblings *siblings,
									  const ColumnValues *parent);
extern int64 table_lines_claim(TableLines *lines, int64 supplied, bool parent_changed);
extern void table_lines_pass_orphan(TableLines *lines);

#endif /* SKGEN_TABLE_LINES_H */
