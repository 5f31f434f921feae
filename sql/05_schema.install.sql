CREATE SCHEMA skgen_catalog;
COMMENT ON SCHEMA skgen_catalog IS 'skgen''s own tables and internal functions';

