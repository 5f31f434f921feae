/*
 * subject.c
 *		A subject's progress, and the rows that tell of its problems.
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "check/subject.h"

void
subject_read_progress(Subject *subject)
{
	ProgressScan *scan = progress_begin(subject->keyspace, 0, PG_INT64_MAX, false);
	int64 room = 8;

	subject->used = palloc(room * sizeof(Progress));
	subject->used_count = 0;
	while (progress_next(scan, &subject->used[subject->used_count]))
		if (++subject->used_count == room)
		{
			room *= 2;
			subject->used = repalloc_huge(subject->used, room * sizeof(Progress));
		}
	progress_end(scan);
}

static int
compare_partitions(const void *a, const void *b)
{
	int64 left = ((const Progress *) a)->partition;
	int64 right = ((const Progress *) b)->partition;

	return (left > right) - (left < right);
}

/* For any partition that the layout has, used or not. */
Progress
subject_progress(const Subject *subject, int64 partition)
{
	Progress unused = {partition, keyspace_range(subject->keyspace, partition), 0};
	const Progress *found = bsearch(&unused, subject->used, subject->used_count,
									sizeof(Progress), compare_partitions);

	return found != NULL ? *found : unused;
}

/* A problem of the keyspace itself names its column, if it has just one. */
const Place *
subject_only_place(const Subject *subject)
{
	const Column *only =
		list_length(subject->columns) == 1 ? linitial(subject->columns) : NULL;

	return only != NULL && only->holds_keys ? &only->place : NULL;
}

/*
 * The place may be NULL.  A remedy that cannot be SQL is a comment, so that it is
 * safe to run.  It must hold no name, which could end the comment with a newline.
 */
void
subject_report(const Subject *subject, const Place *place, const char *problem,
			   const char *detail, const char *remedy)
{
	Datum values[] = {CStringGetTextDatum(subject->name),
					  ObjectIdGetDatum(place != NULL ? place->table : InvalidOid),
					  CStringGetTextDatum(place != NULL ? place->name : ""),
					  CStringGetTextDatum(problem),
					  CStringGetTextDatum(detail),
					  CStringGetTextDatum(remedy)};
	bool nulls[] = {false, place == NULL, place == NULL, false, false, false};

	tuplestore_putvalues(subject->result->setResult, subject->result->setDesc, values,
						 nulls);
}

bool
caller_monitors(void)
{
	return has_privs_of_role(GetUserId(), ROLE_PG_MONITOR);
}
