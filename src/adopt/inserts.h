/*
 * inserts.h
 *		The statements that are inserting rows.
 */
#ifndef SKGEN_INSERTS_H
#define SKGEN_INSERTS_H

#include "nodes/pg_list.h"

extern List *inserts_target_tables(void);
extern void inserts_init(void);

#endif /* SKGEN_INSERTS_H */
