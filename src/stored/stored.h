/*
 * stored.h
 *		Keeps draws away from the keys that tables hold.
 */
#ifndef SKGEN_STORED_H
#define SKGEN_STORED_H

extern void stored_init(void);

#endif /* SKGEN_STORED_H */
