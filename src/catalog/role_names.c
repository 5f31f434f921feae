/*
 * role_names.c
 *		The types of the owner and grantees columns of skgen_catalog.keyspaces.
 *
 * A subscriber, or a data-only restore, gets the row without the declaration, so
 * the row must name the roles.  Stored names would go stale: nothing tells an
 * extension of ALTER ROLE RENAME or REASSIGN OWNED.  So the stored value only
 * refers to the declaration, and is looked up on output, as a regrole is.
 *
 * From outside, the types look like text and text[].  Input keeps what it is
 * given, and the table's trigger applies that and stores a reference instead.  A
 * reference is a zero byte and the keyspace's name, which no input can be.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "catalog/declaration.h"
#include "catalog/grants.h"
#include "catalog/role_names.h"
#include "compat.h"

PG_FUNCTION_INFO_V1(skgen_owner_name_out);
PG_FUNCTION_INFO_V1(skgen_owner_name_send);
PG_FUNCTION_INFO_V1(skgen_grantee_names_out);
PG_FUNCTION_INFO_V1(skgen_grantee_names_send);
PG_FUNCTION_INFO_V1(skgen_grantee_names_receive);

Datum
role_names_of(const char *keyspace)
{
	text *reference = cstring_to_text(psprintf(" %s", keyspace));

	VARDATA(reference)[0] = '\0';
	return PointerGetDatum(reference);
}

bool
role_names_are_given(Datum value)
{
	text *bytes = DatumGetTextPP(value);

	return VARSIZE_ANY_EXHDR(bytes) == 0 || VARDATA_ANY(bytes)[0] != '\0';
}

/* In logical decoding, this and what follows see the catalogs as they were. */
static Oid
declaration_referred_to(Datum value)
{
	return declaration_find(TextDatumGetCString(value) + 1);
}

char *
role_names_owner(Datum value)
{
	char *name;

	if (role_names_are_given(value))
		return TextDatumGetCString(value);
	name = GetUserNameFromId(declaration_owner(declaration_referred_to(value)), true);
	return name != NULL ? name : pstrdup("");
}

/* As a text[]. */
static Datum
grantee_array(Datum value)
{
	ArrayBuildState *array;
	ListCell *cell;

	if (role_names_are_given(value))
		return OidInputFunctionCall(F_ARRAY_IN, TextDatumGetCString(value), TEXTOID,
									-1);

	array = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	foreach (cell, grants_to_draw(declaration_referred_to(value)))
	{
		Oid grantee = lfirst_oid(cell);
		char *name = grantee == ACL_ID_PUBLIC ? PUBLIC_GRANTEE
											  : GetUserNameFromId(grantee, true);

		if (name != NULL)
			accumArrayResult(array, CStringGetTextDatum(name), false, TEXTOID,
							 CurrentMemoryContext);
	}
	return makeArrayResult(array, CurrentMemoryContext);
}

List *
role_names_grantees(Datum value)
{
	List *names = NIL;
	Datum *elements;
	int count;

	/* Given no place for nulls, this refuses them. */
	deconstruct_array(DatumGetArrayTypeP(grantee_array(value)), TEXTOID, -1, false,
					  TYPALIGN_INT, &elements, NULL, &count);
	for (int i = 0; i < count; i++)
		names = lappend(names, TextDatumGetCString(elements[i]));
	return names;
}

Datum
skgen_owner_name_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(role_names_owner(PG_GETARG_DATUM(0)));
}

Datum
skgen_owner_name_send(PG_FUNCTION_ARGS)
{
	return DirectFunctionCall1(
		textsend, CStringGetTextDatum(role_names_owner(PG_GETARG_DATUM(0))));
}

Datum
skgen_grantee_names_out(PG_FUNCTION_ARGS)
{
	return OidFunctionCall1(F_ARRAY_OUT, grantee_array(PG_GETARG_DATUM(0)));
}

Datum
skgen_grantee_names_send(PG_FUNCTION_ARGS)
{
	return OidFunctionCall1(F_ARRAY_SEND, grantee_array(PG_GETARG_DATUM(0)));
}

Datum
skgen_grantee_names_receive(PG_FUNCTION_ARGS)
{
	Datum array = OidReceiveFunctionCall(
		F_ARRAY_RECV, (StringInfo) PG_GETARG_POINTER(0), TEXTOID, -1);

	return CStringGetTextDatum(OidOutputFunctionCall(F_ARRAY_OUT, array));
}
