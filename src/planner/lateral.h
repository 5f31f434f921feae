/*
 * lateral.h
 *		Keeps the planner from giving one LATERAL item's keys to several rows.
 */
#ifndef SKGEN_LATERAL_H
#define SKGEN_LATERAL_H

#define LATERAL_DRAW_HINT                                                              \
	"Call it in the select list, as in SELECT t.*, skgen_next(...) FROM t. For a "     \
	"record, select it in a WITH query that is MATERIALIZED, and take it apart "       \
	"outside."

extern void lateral_init(void);

#endif /* SKGEN_LATERAL_H */
