/*
 * compat.h
 *		What differs between PostgreSQL 15 and 18.  No other file tests the
 *		server's version.
 */
#ifndef SKGEN_COMPAT_H
#define SKGEN_COMPAT_H

#include "utils/acl.h"

#if PG_VERSION_NUM < 150000
#error "skgen needs PostgreSQL 15 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "varatt.h"

#define pg_namespace_aclcheck(schema, role, mode)                                      \
	object_aclcheck(NamespaceRelationId, schema, role, mode)
#define pg_proc_aclcheck(function, role, mode)                                         \
	object_aclcheck(ProcedureRelationId, function, role, mode)
#else
#define rd_firstRelfilelocatorSubid rd_firstRelfilenodeSubid
#endif

#endif /* SKGEN_COMPAT_H */
