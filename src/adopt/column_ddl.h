/*
 * column_ddl.h
 *		Follows the DDL that concerns columns with keys.
 */
#ifndef SKGEN_COLUMN_DDL_H
#define SKGEN_COLUMN_DDL_H

extern void column_ddl_init(void);

#endif /* SKGEN_COLUMN_DDL_H */
