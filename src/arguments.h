/*
 * arguments.h
 *		Arguments of SQL functions that must not be null.
 *
 * The functions are not STRICT, since a null key in place of an error would
 * hide the mistake.
 */
#ifndef SKGEN_ARGUMENTS_H
#define SKGEN_ARGUMENTS_H

#include "fmgr.h"

static inline Datum
required_arg(FunctionCallInfo fcinfo, int number, const char *name)
{
	if (unlikely(PG_ARGISNULL(number)))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s must not be null", name));
	return PG_GETARG_DATUM(number);
}

static inline int64
required_int64_arg(FunctionCallInfo fcinfo, int number, const char *name)
{
	return DatumGetInt64(required_arg(fcinfo, number, name));
}

#endif /* SKGEN_ARGUMENTS_H */
