/*
 * line_lock.h
 *		Holds a parent's scope lock until its numbered row is stored.
 */
#ifndef SKGEN_LINE_LOCK_H
#define SKGEN_LINE_LOCK_H

typedef struct LineLock LineLock;

extern LineLock *line_lock_create(void);
extern bool line_lock_is_held(const LineLock *lock);
extern void line_lock_acquire(LineLock *lock, uint64 parent_hash);
extern void line_lock_keep(LineLock *lock);
extern void line_lock_release(LineLock *lock);

#endif /* SKGEN_LINE_LOCK_H */
