-- From values to a partition.

CREATE OR REPLACE FUNCTION @extschema@.skgen_key_by(keyspace text, VARIADIC "values" "any") RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE c STABLE PARALLEL RESTRICTED;

COMMENT ON FUNCTION @extschema@.skgen_key_by(text, "any") IS
'The partition of a fixed keyspace for these values.
Equal values give the same one in every release. The integer types agree, as do the string types, and NULL is a value like any other.
When the keyspace grows, a value stays or moves to a higher partition, so its keys keep rising.
Example: SELECT skgen_next(''events'', skgen_key_by(''events'', region, code)) FROM staging';

-- An overload of a variadic function is always the better match, so our own SQL
-- calls this copy, in a schema where no one can add one.
CREATE OR REPLACE FUNCTION skgen_catalog.key_by(keyspace text, VARIADIC "values" "any") RETURNS bigint
AS 'MODULE_PATHNAME', 'skgen_key_by' LANGUAGE c STABLE PARALLEL RESTRICTED;

COMMENT ON FUNCTION skgen_catalog.key_by(text, "any") IS 'The same as skgen_key_by.';
