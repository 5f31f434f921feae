/*
 * scope.c
 *		Turns values into a scope, and a scope into what is stored.
 *
 * A scope is the text of its values, so 7 is one scope as a smallint, as a bigint
 * and as the untyped parameter that a driver sends.  Were equal values ever written
 * differently, each would be given the number 1.  So only types whose equal values
 * have one text are taken, and that text depends on no setting.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "hashing.h"
#include "series/scope.h"

static void
write_int64(StringInfo parts, Datum value)
{
	enlargeStringInfo(parts, MAXINT8LEN);
	parts->len += pg_lltoa(DatumGetInt64(value), parts->data + parts->len);
}

static void
write_int32(StringInfo parts, Datum value)
{
	write_int64(parts, Int64GetDatum(DatumGetInt32(value)));
}

static void
write_int16(StringInfo parts, Datum value)
{
	write_int64(parts, Int64GetDatum(DatumGetInt16(value)));
}

static void
write_string(StringInfo parts, Datum value)
{
	appendStringInfoString(parts, DatumGetCString(value));
}

static void
write_text(StringInfo parts, Datum value)
{
	text *string = DatumGetTextPP(value);

	appendBinaryStringInfo(parts, VARDATA_ANY(string), (int) VARSIZE_ANY_EXHDR(string));
}

static void
write_unpadded(StringInfo parts, Datum value)
{
	BpChar *string = DatumGetBpCharPP(value);

	appendBinaryStringInfo(
		parts, VARDATA_ANY(string),
		bpchartruelen(VARDATA_ANY(string), (int) VARSIZE_ANY_EXHDR(string)));
}

static void
write_uuid(StringInfo parts, Datum value)
{
	write_string(parts, DirectFunctionCall1(uuid_out, value));
}

static void
write_boolean(StringInfo parts, Datum value)
{
	appendStringInfoString(parts, DatumGetBool(value) ? "true" : "false");
}

/* date_out() would follow DateStyle. */
static void
write_date(StringInfo parts, Datum value)
{
	DateADT date = DatumGetDateADT(value);
	char iso[MAXDATELEN + 1];
	struct pg_tm day;

	if (DATE_NOT_FINITE(date))
		EncodeSpecialDate(date, iso);
	else
	{
		j2date(date + POSTGRES_EPOCH_JDATE, &day.tm_year, &day.tm_mon, &day.tm_mday);
		EncodeDateOnly(&day, USE_ISO_DATES, iso);
	}
	appendStringInfoString(parts, iso);
}

static ScopePartWriter
string_writer(ScopePartWriter write, Oid collation)
{
	if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("cannot make a scope of text with nondeterministic collation \"%s\"",
				   get_collation_name(collation)),
			errdetail("Each spelling of one value would have numbers of its own."),
			errhint("Use one spelling, such as lower(value) COLLATE \"C\"."));
	return write;
}

/* Refuses a type that cannot be part of a scope. */
ScopePartWriter
scope_part_writer(Oid type, Oid collation)
{
	switch (type)
	{
		case INT2OID:
			return write_int16;
		case INT4OID:
			return write_int32;
		case INT8OID:
			return write_int64;
		case UNKNOWNOID:
			return write_string;
		case NAMEOID:
			return string_writer(write_string, collation);
		case TEXTOID:
		case VARCHAROID:
			return string_writer(write_text, collation);
		case BPCHAROID:
			return string_writer(write_unpadded, collation);
		case UUIDOID:
			return write_uuid;
		case DATEOID:
			return write_date;
		case BOOLOID:
			return write_boolean;
		default:
			break;
	}
	if (get_typtype(type) == TYPTYPE_DOMAIN)
		return scope_part_writer(getBaseType(type), collation);
	ereport(
		ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		errmsg("cannot make a scope of type %s", format_type_be(type)),
		errdetail("A scope is made of integers, text, uuid, date and boolean."),
		errhint(
			"Cast the value to one of those, as in extract(year FROM day)::integer."));
}

void
scope_require_value(bool isnull)
{
	if (isnull)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("scope must not be null"),
				errhint("Put a value in place of the null with coalesce()."));
}

Scope
scope_from_array(Datum array, ScopePartWriter write)
{
	ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
	StringInfoData parts;
	Datum value;
	bool isnull;

	initStringInfo(&parts);
	while (array_iterate(elements, &value, &isnull))
	{
		scope_require_value(isnull);
		scope_add_part(&parts, write, value);
	}
	return scope_of(&parts);
}

Scope
scope_from_texts(Datum texts)
{
	return scope_from_array(texts, write_text);
}

Datum
scope_to_texts(Scope scope)
{
	Datum *texts = palloc(scope.length * sizeof(Datum));
	int count = 0;

	for (const char *part = NULL; (part = scope_next_part(scope, part)) != NULL;)
		texts[count++] = CStringGetTextDatum(part);
	return PointerGetDatum(
		construct_array(texts, count, TEXTOID, -1, false, TYPALIGN_INT));
}

/*
 * Part of the stored format.  A subscriber finds the row to delete by it, so it
 * is the same in every encoding and, unlike hash_bytes(), on every processor.
 */
int64
scope_stored_hash(Scope scope)
{
	int encoding = GetDatabaseEncoding();
	bool converts =
		encoding != PG_UTF8 && encoding != PG_SQL_ASCII && encoding != PG_MULE_INTERNAL;
	uint64 hash = 0;

	for (const char *part = NULL; (part = scope_next_part(scope, part)) != NULL;)
	{
		const char *byte =
			converts ? pg_server_to_any(part, (int) strlen(part), PG_UTF8) : part;

		do
			hash = hash_add(hash, (unsigned char) *byte);
		while (*byte++ != '\0');
	}
	return (int64) hash;
}
