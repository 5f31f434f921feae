-- A foreign table, so that the WHERE clause decides how much is read.
CREATE FUNCTION skgen_catalog.partitions_handler() RETURNS fdw_handler
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_partitions_handler';
COMMENT ON FUNCTION skgen_catalog.partitions_handler IS 'reads the rows of skgen_partitions';

CREATE FOREIGN DATA WRAPPER skgen_counters HANDLER skgen_catalog.partitions_handler;
CREATE SERVER skgen_counters FOREIGN DATA WRAPPER skgen_counters;
CREATE FOREIGN TABLE skgen_catalog.progress (
    keyspace text, partition bigint, first_key bigint, capacity bigint, used bigint
) SERVER skgen_counters;
COMMENT ON FOREIGN TABLE skgen_catalog.progress IS 'the rows of skgen_partitions';

