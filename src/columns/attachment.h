/*
 * attachment.h
 *		What an attachment says, read from the trigger that embodies it.
 */
#ifndef SKGEN_ATTACHMENT_H
#define SKGEN_ATTACHMENT_H

#include "commands/trigger.h"

typedef enum Strategy
{
	STRATEGY_ROUND_ROBIN,
	STRATEGY_PARTITION_FROM,
	STRATEGY_PARENT,
	STRATEGY_RELATED_KEY,
	STRATEGY_KEY_BY,
	STRATEGY_LINE_NUMBERS,
} Strategy;

/* Columns are numbered as in the table or partition that has the trigger. */
typedef struct Attachment
{
	Oid table;
	char *trigger_name;
	Oid cloned_from; /* the trigger of the partitioned table above, if any */

	Strategy strategy;
	char *keyspace;				 /* for line numbers, a series or NULL */
	AttrNumber key_column;		 /* or the line number's */
	AttrNumber partition_column; /* may be InvalidAttrNumber */
	List *sources;				 /* the columns that the strategy reads */
	Oid parent;					 /* STRATEGY_PARENT only */
	char *related_keyspace;		 /* STRATEGY_RELATED_KEY only */
} Attachment;

extern TriggerData *attachment_trigger_data(FunctionCallInfo fcinfo);
extern Attachment *attachment_being_fired(const TriggerData *data, bool line_numbers);
extern List *attachment_list(Oid table);
extern Attachment *attachment_from_arguments(FunctionCallInfo fcinfo,
											 bool line_numbers);
extern Oid attachment_root(const Attachment *attachment);

#endif /* SKGEN_ATTACHMENT_H */
