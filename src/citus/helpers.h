/*
 * helpers.h
 *		Calls the functions of sql/88_citus.sql.
 */
#ifndef SKGEN_CITUS_HELPERS_H
#define SKGEN_CITUS_HELPERS_H

extern Oid helper_superuser(void);
extern void helper_set(const char *setting, const char *value);
extern char *helper_call(Oid role, const char *format, ...) pg_attribute_printf(2, 3);

/* The same, for a function that returns a boolean. */
#define helper_test(...) (helper_call(__VA_ARGS__)[0] == 't')

#endif /* SKGEN_CITUS_HELPERS_H */
