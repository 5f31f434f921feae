/*
 * helpers.h
 *		Calls the functions of sql/88_citus.sql.
 */
#ifndef SKGEN_CITUS_HELPERS_H
#define SKGEN_CITUS_HELPERS_H

extern Oid helper_superuser(void);
extern void helper_set(const char *setting, const char *value);
extern char *helper_call(Oid role, const char *format, ...) pg_attribute_printf(2, 3);

#endif /* SKGEN_CITUS_HELPERS_H */
