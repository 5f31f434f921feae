/*
 * series_lines.h
 *		Line numbers from a series, in which each parent is a scope.
 */
#ifndef SKGEN_SERIES_LINES_H
#define SKGEN_SERIES_LINES_H

#include "columns/column_values.h"
#include "lines/siblings.h"

typedef struct SeriesLines SeriesLines;

extern SeriesLines *series_lines_create(const TriggerData *data, Siblings *siblings,
										const ColumnValues *parent);
extern void series_lines_settle(SeriesLines *lines);
extern int64 series_lines_claim(SeriesLines *lines, int64 supplied,
								bool parent_changed);
extern void series_lines_count_stored(const Attachment *attachment);

#endif /* SKGEN_SERIES_LINES_H */
