-- What SQL needs to know of layouts.

CREATE OR REPLACE FUNCTION skgen_catalog.hashes_badly(size bigint, partitions bigint) RETURNS boolean
AS 'MODULE_PATHNAME', 'skgen_hashes_badly' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

COMMENT ON FUNCTION skgen_catalog.hashes_badly(bigint, bigint) IS
'Whether the keys of so many adjacent partitions of this size share hashes enough to slow a join.';
