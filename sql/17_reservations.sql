-- Offsets written ahead of their keys.  src/catalog/reservations.c says why the
-- table can have no index, and needs no replica identity.

CREATE TABLE skgen_catalog.reservations (
    run_id bigint NOT NULL,
    partition bigint NOT NULL,
    used bigint NOT NULL
) USING heap;
COMMENT ON TABLE skgen_catalog.reservations IS
    'how many keys of a partition transactions that have not committed may have used';
SELECT pg_extension_config_dump('skgen_catalog.reservations', '');

CREATE FUNCTION skgen_catalog.reservations_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_reservations_trigger';
COMMENT ON FUNCTION skgen_catalog.reservations_trigger IS
    'stores an arriving reservation as an offset, and keeps the counters in step';

CREATE TRIGGER skgen_make_offset BEFORE INSERT ON skgen_catalog.reservations
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.reservations_trigger();
CREATE TRIGGER skgen_distrust BEFORE UPDATE OR DELETE OR TRUNCATE ON skgen_catalog.reservations
    EXECUTE FUNCTION skgen_catalog.reservations_trigger();
ALTER TABLE skgen_catalog.reservations
    ENABLE ALWAYS TRIGGER skgen_make_offset, ENABLE ALWAYS TRIGGER skgen_distrust;

