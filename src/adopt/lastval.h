/*
 * lastval.h
 *		Makes lastval() return a key.
 */
#ifndef SKGEN_LASTVAL_H
#define SKGEN_LASTVAL_H

extern void lastval_set(int64 key);
extern void lastval_init(void);

#endif /* SKGEN_LASTVAL_H */
