/*
 * after_alter.h
 *		Reading a Citus table once its ALTER TABLE has ended.
 */
#ifndef SKGEN_AFTER_ALTER_H
#define SKGEN_AFTER_ALTER_H

#include "stored/key_columns.h"

typedef void (*ColumnWork)(const KeyColumn *column);

extern bool after_alter_defer(const KeyColumn *column, ColumnWork work);
extern void after_alter_init(void);

#endif /* SKGEN_AFTER_ALTER_H */
