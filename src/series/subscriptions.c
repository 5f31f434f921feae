/*
 * subscriptions.c
 *		Which tables do subscriptions bring here, and do the series come with them?
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_subscription_rel.h"
#include "utils/lsyscache.h"

#include "series/number_rows.h"
#include "series/subscriptions.h"

Subscribed
subscriptions_read(void)
{
	Oid numbers = catalog_relid(&numbers_table);
	Oid keyspaces = get_relname_relid("keyspaces", get_rel_namespace(numbers));
	Relation catalog = table_open(SubscriptionRelRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	bool has_numbers = false, has_keyspaces = false;
	Subscribed subscribed = {0};
	HeapTuple tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_subscription_rel table = (Form_pg_subscription_rel) GETSTRUCT(tuple);
		bool copied = table->srsubstate == SUBREL_STATE_READY ||
					  table->srsubstate == SUBREL_STATE_SYNCDONE;

		has_numbers |= copied && table->srrelid == numbers;
		has_keyspaces |= copied && table->srrelid == keyspaces;
		subscribed.tables = lappend_oid(subscribed.tables, table->srrelid);
		subscribed.subscriptions =
			lappend_oid(subscribed.subscriptions, table->srsubid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	subscribed.with_numbers = has_numbers && has_keyspaces;
	return subscribed;
}
