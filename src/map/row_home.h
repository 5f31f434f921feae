/*
 * row_home.h
 *		Where a table's rows really are.
 */
#ifndef SKGEN_ROW_HOME_H
#define SKGEN_ROW_HOME_H

typedef enum RowHome
{
	ROWS_IN_TABLE,	/* or in its partitions */
	ROWS_IN_CHUNKS, /* in tables that inherit from it, though it is not partitioned */
	ROWS_ELSEWHERE,
} RowHome;

extern RowHome row_home_of(Oid table);
extern char *qualified_table_name(Oid table);

#endif /* SKGEN_ROW_HOME_H */
