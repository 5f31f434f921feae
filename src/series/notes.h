/*
 * notes.h
 *		What a series records of where it has been.
 */
#ifndef SKGEN_NOTES_H
#define SKGEN_NOTES_H

#include "catalog/keyspace.h"

typedef enum NoteKind
{
	NOTE_BEGUN,	   /* The run has notes, so a copy of it without any is incomplete. */
	NOTE_NUMBERED, /* This database has given numbers. */
	NOTE_OWN,	   /* The series is this database's own, whatever it subscribes to. */
	NOTE_NAMESAKE  /* Numbers have come for another run of the same name. */
} NoteKind;

typedef struct Notes
{
	bool any;
	bool numbered; /* in any database */
	bool numbered_here;
	bool is_own;
	bool has_namesake;
	List *cleared_subscriptions; /* whose tables hold no number that we lack */
	List *left_tables;			 /* once subscribed to, without the numbers */
} Notes;

extern Notes notes_read(const Keyspace *series);
extern void notes_add(const Keyspace *series, NoteKind kind);
extern void notes_add_cleared(const Keyspace *series, Oid subscription);
extern void notes_add_left(const Keyspace *series, List *tables);
extern void notes_delete_doubts(const Keyspace *series);
extern void notes_begin(const Keyspace *series);
extern void notes_announce_change(void);

#endif /* SKGEN_NOTES_H */
