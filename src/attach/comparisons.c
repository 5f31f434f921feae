/*
 * comparisons.c
 *		How a column's values compare, for the SQL of the current view.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "columns/lookup.h"

PG_FUNCTION_INFO_V1(skgen_equal_means_identical);
PG_FUNCTION_INFO_V1(skgen_comparison_sql);

/* B-tree deduplication asks the same question, and each type answers for itself. */
Datum
skgen_equal_means_identical(PG_FUNCTION_ARGS)
{
	Oid table = PG_GETARG_OID(0);
	AttrNumber column = column_named(table, text_to_cstring(PG_GETARG_TEXT_PP(1)));
	const TypeCacheEntry *entry;
	Oid type, collation, function;
	int32 typmod;

	get_atttypetypmodcoll(table, column, &type, &typmod, &collation);
	type = getBaseTypeAndTypmod(type, &typmod);

	/* With no length to pad to, trailing spaces are kept but do not count. */
	if (type == BPCHAROID && typmod < 0)
		PG_RETURN_BOOL(false);

	entry = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY);
	function = get_opfamily_proc(entry->btree_opf, entry->btree_opintype,
								 entry->btree_opintype, BTEQUALIMAGE_PROC);
	PG_RETURN_BOOL(OidIsValid(function) &&
				   DatumGetBool(OidFunctionCall1Coll(
					   function, collation, ObjectIdGetDatum(entry->btree_opintype))));
}

/* A bare "=" would be looked for in pg_catalog, and compare citext as text. */
Datum
skgen_comparison_sql(PG_FUNCTION_ARGS)
{
	Oid table = PG_GETARG_OID(0);
	const char *name = text_to_cstring(PG_GETARG_TEXT_PP(1));
	Oid type = get_atttype(table, column_named(table, name));
	Oid base_type = getBaseType(type);
	const TypeCacheEntry *entry =
		lookup_type_cache(base_type, TYPECACHE_EQ_OPR | TYPECACHE_GT_OPR);
	const char *column = quote_identifier(name);
	StringInfoData condition;

	if (!OidIsValid(entry->eq_opr) || !OidIsValid(entry->gt_opr))
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
			errmsg("cannot order a change log by column \"%s\"", name),
			errdetail("Its type %s has no ordering operator.", format_type_be(type)));

	/* An operator for any enum does not accept a domain over one. */
	if (type != base_type)
		column = psprintf("%s::%s", column, format_type_with_typemod(base_type, -1));

	initStringInfo(&condition);
	generate_operator_clause(&condition, psprintf("newer.%s", column), base_type,
							 PG_GETARG_BOOL(2) ? entry->gt_opr : entry->eq_opr,
							 psprintf("latest.%s", column), base_type);
	PG_RETURN_TEXT_P(cstring_to_text(condition.data));
}
