-- The table's trigger declares each keyspace, and warns of roles that do not exist.
GRANT USAGE ON SCHEMA skgen_keyspace TO PUBLIC;
UPDATE skgen_catalog.keyspaces SET owner = owner;

