/*
 * line_lock.h
 *		The lock that keeps two inserts from numbering one parent at once.
 */
#ifndef SKGEN_LINE_LOCK_H
#define SKGEN_LINE_LOCK_H

typedef struct LineLock LineLock;

extern LineLock *line_lock_create(Oid table);
extern bool line_lock_is_held(const LineLock *lock);
extern void line_lock_acquire(LineLock *lock, uint32 parent_hash);
extern void line_lock_keep(LineLock *lock);
extern void line_lock_release(LineLock *lock);

#endif /* SKGEN_LINE_LOCK_H */
