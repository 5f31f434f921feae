/*
 * subject.h
 *		What skgen_check() examines at a time: a keyspace's name and its columns.
 */
#ifndef SKGEN_SUBJECT_H
#define SKGEN_SUBJECT_H

#include "nodes/execnodes.h"

#include "columns/attachment.h"
#include "draw/progress.h"
#include "stored/key_columns.h"

/* A column as it was when we looked.  We keep no lock on its table. */
typedef struct Place
{
	Oid table;
	AttrNumber number;
	const char *table_name; /* qualified and quoted */
	const char *name;
	Oid type; /* perhaps a domain */
	int32 typmod;
	Oid schema;
	Oid owner;
} Place;

/* How a column uses a keyspace. */
typedef enum Use
{
	USE_LOOKS_UP,	   /* only asks it for a partition */
	USE_NUMBERS,	   /* takes it for a series */
	USE_ONE_PARTITION, /* the three ways to draw */
	USE_IN_TURN,
	USE_ANY_PARTITION,
} Use;

/* It stands for the same column of the table's partitions and children too. */
typedef struct Column
{
	Place place;
	Use use;
	int64 partition;			  /* for USE_ONE_PARTITION */
	const Attachment *attachment; /* that names the keyspace, or NULL */
	KeyColumn key;
	List *members; /* the KeyColumn of each of those tables */

	/* Set if it stores the keys as they are, and its owner may draw them. */
	bool holds_keys;
	List *referrers; /* the Place of each foreign key column that copies them */
} Column;

typedef struct Subject
{
	const char *name;
	const Keyspace *keyspace; /* NULL if there is none of that name */
	List *columns;

	/* The partitions that have been used, in order. */
	Progress *used;
	int64 used_count;

	ReturnSetInfo *result;
} Subject;

extern bool place_find(Place *place, Oid table, AttrNumber number);
extern List *subjects_list(void);

extern void subject_read_progress(Subject *subject);
extern Progress subject_progress(const Subject *subject, int64 partition);
extern const Place *subject_only_place(const Subject *subject);
extern void subject_report(const Subject *subject, const Place *place,
						   const char *problem, const char *detail, const char *remedy);

extern bool caller_monitors(void);

#endif /* SKGEN_SUBJECT_H */
