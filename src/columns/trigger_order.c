/*
 * trigger_order.c
 *		Keeps an attachment that reads columns behind the user's triggers.
 *
 * sql/53_trigger_order.sql chooses the names.  Here we notice when that is due,
 * and refuse to fill a row if it was missed.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/tables.h"
#include "columns/trigger_order.h"

/* Our late names start with "~" or higher, so only such a name can pass one. */
static bool
is_late_name(const char *name)
{
	return (unsigned char) name[0] >= '~';
}

/* A trigger whose name starts with "~" was placed there on purpose. */
static bool
is_users_before_insert(const Trigger *trigger, const Trigger *ours)
{
	return trigger->tgname[0] != '~' && trigger->tgenabled != TRIGGER_DISABLED &&
		   is_before_row_insert(trigger) &&
		   get_func_namespace(trigger->tgfoid) != get_func_namespace(ours->tgfoid);
}

/*
 * Event triggers can be switched off.  A user who has given the attachment's
 * trigger another name has chosen its place, and is left alone.
 */
void
trigger_order_require(const TriggerData *data)
{
	TriggerDesc *all = data->tg_relation->trigdesc;
	const Trigger *ours = data->tg_trigger;
	const char *stem = ours->tgname;

	while (is_late_name(stem))
		stem++;
	if (all == NULL || stem == ours->tgname || strncmp(stem, "skgen_", 6) != 0)
		return;

	/* They are sorted by name, and ours is nearly always the last. */
	if (strcmp(all->triggers[all->numtriggers - 1].tgname, ours->tgname) <= 0)
		return;

	/* A copy, as the look-ups can rebuild the relcache entry. */
	all = CopyTriggerDesc(all);
	for (int i = all->numtriggers - 1;
		 i >= 0 && strcmp(all->triggers[i].tgname, ours->tgname) > 0; i--)
	{
		const Trigger *later = &all->triggers[i];

		if (is_users_before_insert(later, ours))
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("trigger \"%s\" on table \"%s\" fires after attachment \"%s\"",
					   later->tgname, RelationGetRelationName(data->tg_relation),
					   ours->tgname),
				errdetail("It could change a column that the attachment has read."),
				errhint("SELECT skgen_catalog.order_triggers(%s);",
						quote_literal_cstr(DatumGetCString(DirectFunctionCall1(
							regclassout,
							ObjectIdGetDatum(RelationGetRelid(data->tg_relation)))))));
	}
}

/* The table whose triggers a command may have put out of order, or NULL. */
static const RangeVar *
table_at_risk(const Node *command)
{
	if (IsA(command, CreateTrigStmt))
	{
		const CreateTrigStmt *create = (const CreateTrigStmt *) command;

		return is_late_name(create->trigname) ? create->relation : NULL;
	}
	if (IsA(command, RenameStmt))
	{
		const RenameStmt *rename = (const RenameStmt *) command;

		return rename->renameType == OBJECT_TRIGGER && is_late_name(rename->newname)
				   ? rename->relation
				   : NULL;
	}
	if (IsA(command, AlterTableStmt) && ((const AlterTableStmt *) command)->cmds != NIL)
	{
		/* ATTACH PARTITION cannot be combined with other actions. */
		const AlterTableCmd *action =
			linitial(((const AlterTableStmt *) command)->cmds);

		if (action->subtype == AT_AttachPartition)
			return castNode(PartitionCmd, action->def)->name;
	}
	return NULL;
}

/*
 * Creating a trigger takes a mere privilege, and renaming ours takes ownership.
 * The function that we call as superuser only reads catalogs and renames.
 */
PG_FUNCTION_INFO_V1(skgen_keep_triggers_last);
Datum
skgen_keep_triggers_last(PG_FUNCTION_ARGS)
{
	Oid argument = REGCLASSOID;
	const RangeVar *name;
	Oid table;
	Oid caller;
	int security_context;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function \"%s\" must be called as an event trigger",
					   get_func_name(fcinfo->flinfo->fn_oid)));

	name = table_at_risk(((EventTriggerData *) fcinfo->context)->parsetree);
	table = name != NULL ? RangeVarGetRelid(name, NoLock, true) : InvalidOid;
	if (!OidIsValid(table))
		PG_RETURN_VOID();

	GetUserIdAndSecContext(&caller, &security_context);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID,
						   security_context | SECURITY_LOCAL_USERID_CHANGE);
	OidFunctionCall1(catalog_function("mend_trigger_order", 1, &argument),
					 ObjectIdGetDatum(table));
	SetUserIdAndSecContext(caller, security_context);
	PG_RETURN_VOID();
}
