/*
 * updates.h
 *		Keeps an UPDATE or MERGE from spending a number on a row that it will not store.
 */
#ifndef SKGEN_UPDATES_H
#define SKGEN_UPDATES_H

#include "nodes/pathnodes.h"
#include "storage/itemptr.h"

/* The arguments that the stand-in has between the keyspace and the scope. */
enum
{
	UPDATE_ARG_INTERNAL = 1,
	UPDATE_ARG_TABLE,
	UPDATE_ARG_ROW,
	UPDATE_ARG_XMIN,
	UPDATE_ARG_SCOPE
};

extern Node *updates_rewrite(const FuncExpr *call, Query *query, Oid stand_in_schema);
extern bool updates_lock_row(Oid table, ItemPointer row, TransactionId xmin);

#endif /* SKGEN_UPDATES_H */
