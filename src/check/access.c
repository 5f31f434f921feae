/*
 * access.c
 *		Finds the columns whose inserts cannot get at their keyspace.
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "catalog/rights.h"
#include "check/grantees.h"
#include "check/problems.h"
#include "check/remedy.h"
#include "draw/local_partitions.h"
#include "stored/key_values.h"

static bool
concerns_caller(const Subject *subject, const Column *column)
{
	return has_privs_of_role(GetUserId(), column->place.owner) || caller_monitors() ||
		   has_privs_of_role(GetUserId(), ROLE_PG_DATABASE_OWNER) ||
		   (subject->keyspace != NULL &&
			rights_held(subject->keyspace, GetUserId(), RIGHT_SEE));
}

static const char *
role_literal(Oid role)
{
	return quote_literal_cstr(role == ACL_ID_PUBLIC ? "public"
													: GetUserNameFromId(role, false));
}

/* Can only someone who knows the lost layout make the keyspace again? */
static bool
needs_its_layout(const Column *column)
{
	return column->use == USE_LOOKS_UP ||
		   (column->attachment != NULL && column->use == USE_ANY_PARTITION &&
			(column->attachment->strategy == STRATEGY_KEY_BY ||
			 type_ceiling(column->key.type) < PG_INT64_MAX));
}

static const char *
creation(const Subject *subject, const Column *column)
{
	int64 ceiling = type_ceiling(column->key.type);
	const char *settings = column->use == USE_NUMBERS ? ""
						   : ceiling == PG_INT16_MAX  ? "key_bits => 15, "
						   : ceiling == PG_INT32_MAX  ? "key_bits => 31, "
													  : "";

	if (column->key.check == KEY_CHECK_ADOPTED)
		return psprintf("SELECT %s(%s);", remedy_function("skgen_adopt"),
						remedy_place(&column->place));
	if (needs_its_layout(column))
		return "-- Create it with the partitions that it had.";
	return remedy_join(
		remedy_call(column->use == USE_NUMBERS ? "skgen_create_series" : "skgen_create",
					subject->name, psprintf("%sif_not_exists => true", settings)),
		remedy_call("skgen_alter", subject->name,
					psprintf("owner => %s", role_literal(column->place.owner))));
}

/* Returns whether the column's keyspace is there, and of the kind that it needs. */
static bool
check_existence(const Subject *subject, const Column *column)
{
	const Keyspace *keyspace = subject->keyspace;
	KeyRange range;

	/* A Citus worker has every table, but only the distributed keyspaces. */
	if (keyspace == NULL && local_partitions_on_worker())
		return false;

	if (keyspace == NULL)
		subject_report(subject, &column->place, "missing_keyspace",
					   "The keyspace does not exist, so inserts fail.",
					   creation(subject, column));
	else if (keyspace->kind == KIND_SERIES && column->use >= USE_ONE_PARTITION)
		subject_report(subject, &column->place, "missing_keyspace",
					   "The keyspace is a series, so inserts cannot draw keys from it.",
					   "-- Use skgen_number, or name another keyspace.");
	else if (keyspace->kind != KIND_SERIES && column->use == USE_NUMBERS)
		subject_report(subject, &column->place, "missing_keyspace",
					   "The keyspace is not a series, so inserts get no numbers.",
					   "-- Use skgen_next, or name a series.");
	else if (column->use == USE_ONE_PARTITION &&
			 !layout_range(&keyspace->layout, column->partition, &range))
		subject_report(subject, &column->place, "missing_keyspace",
					   psprintf("The keyspace has no partition %lld, so inserts fail.",
								(long long) column->partition),
					   "-- Name another partition, or add this one with skgen_alter.");
	else
		return true;
	return false;
}

/* The table's owner answers for an adopted or attached column's inserters. */
static List *
roles_that_use(const Column *column)
{
	List *roles = list_make1_oid(column->place.owner);
	ListCell *cell;

	if (column->attachment != NULL || column->key.check == KEY_CHECK_ADOPTED)
		return roles;
	if (column->use == USE_LOOKS_UP)
		return NIL;
	foreach (cell, column->members)
		roles = grantees_add(roles, ((const KeyColumn *) lfirst(cell))->table);
	return roles;
}

/* To rights_held(), the OID of PUBLIC means skgen itself. */
static bool
has_right(const Keyspace *keyspace, Oid role, Right right)
{
	bool is_gone = false;

	if (role != ACL_ID_PUBLIC)
		return rights_held(keyspace, role, right);
	return pg_class_aclcheck_ext(keyspace->declaration, role, ACL_INSERT, &is_gone) ==
			   ACLCHECK_OK ||
		   is_gone;
}

static void
check_rights(const Subject *subject, const Column *column)
{
	List *roles = roles_that_use(column);
	ListCell *cell;

	foreach (cell, roles)
	{
		Oid role = lfirst_oid(cell);

		if (has_right(subject->keyspace, role,
					  column->use == USE_LOOKS_UP ? RIGHT_SEE : RIGHT_DRAW))
			continue;
		subject_report(
			subject, &column->place, "no_right",
			role == ACL_ID_PUBLIC
				? "Every role may insert, but not every role may use the keyspace."
				: psprintf("Role \"%s\" %s the table, but may not use the keyspace.",
						   GetUserNameFromId(role, false),
						   role == column->place.owner ? "owns" : "may insert into"),
			remedy_call("skgen_grant", subject->name, role_literal(role)));
	}
}

void
check_access(const Subject *subject, const Column *column)
{
	if (concerns_caller(subject, column) && check_existence(subject, column))
		check_rights(subject, column);
}
