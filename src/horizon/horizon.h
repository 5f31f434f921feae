/*
 * horizon.h
 *		Reading without missing rows.
 */
#ifndef SKGEN_HORIZON_H
#define SKGEN_HORIZON_H

extern void horizon_init(void);

#endif /* SKGEN_HORIZON_H */
