-- Series: gapless numbers.

-- C code reads this table by column position.
CREATE TABLE skgen_catalog.numbers (
    run_id bigint,
    scope_hash bigint,
    last_number bigint,
    id bigint,
    keyspace text COLLATE "C" NOT NULL,
    scope text[] COLLATE "C" NOT NULL,
    note text,
    PRIMARY KEY (run_id, scope_hash, last_number, id)
) USING heap;
COMMENT ON TABLE skgen_catalog.numbers IS
    'the last number of each scope of a series, whose largest row counts; and notes on where the series has been';

SELECT pg_extension_config_dump('skgen_catalog.numbers', '');

CREATE FUNCTION skgen_catalog.numbers_trigger() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_numbers_trigger';
COMMENT ON FUNCTION skgen_catalog.numbers_trigger IS
    'checks an arriving number, and outdates what is remembered when rows are changed by hand';

CREATE TRIGGER skgen_admit BEFORE INSERT ON skgen_catalog.numbers
    FOR EACH ROW EXECUTE FUNCTION skgen_catalog.numbers_trigger();
CREATE TRIGGER skgen_begin_again AFTER UPDATE OR DELETE OR TRUNCATE ON skgen_catalog.numbers
    EXECUTE FUNCTION skgen_catalog.numbers_trigger();
CREATE TRIGGER skgen_forget BEFORE UPDATE OR DELETE OR TRUNCATE ON skgen_catalog.numbers
    EXECUTE FUNCTION skgen_catalog.numbers_trigger();
ALTER TABLE skgen_catalog.numbers
    ENABLE ALWAYS TRIGGER skgen_admit, ENABLE ALWAYS TRIGGER skgen_begin_again, ENABLE ALWAYS TRIGGER skgen_forget;

CREATE FUNCTION skgen_catalog.doubt_series() RETURNS event_trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_doubt_series';
COMMENT ON FUNCTION skgen_catalog.doubt_series IS
    'notes that a subscription did not bring the numbers of series';

CREATE EVENT TRIGGER skgen_doubt_series ON ddl_command_start WHEN TAG IN ('DROP SUBSCRIPTION')
    EXECUTE FUNCTION skgen_catalog.doubt_series();
ALTER EVENT TRIGGER skgen_doubt_series ENABLE ALWAYS;

CREATE FUNCTION @extschema@.skgen_create_series(
    keyspace text, first_number bigint DEFAULT 1, if_not_exists boolean DEFAULT false)
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_create_series(text, bigint, boolean) IS
'Creates a series: a keyspace that gives gapless numbers, from first_number in each scope.';

CREATE FUNCTION @extschema@.skgen_number(keyspace text) RETURNS bigint
    LANGUAGE c SUPPORT skgen_catalog.draw_support AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_number(text) IS
'The next number of a series that has just one scope.';

CREATE FUNCTION @extschema@.skgen_number(keyspace text, VARIADIC scope "any") RETURNS bigint
    LANGUAGE c SUPPORT skgen_catalog.draw_support AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_number(text, "any") IS
'A scope''s next number.  A rollback hands it back, and others who number the scope wait until then or the commit.
A scope is made of integers, text, uuid, date and boolean.
Example: SELECT skgen_number(''invoices'', tenant_id, 2027)';

CREATE FUNCTION skgen_catalog.number_for_update(text, internal, VARIADIC "any") RETURNS bigint
    LANGUAGE c AS 'MODULE_PATHNAME', 'skgen_number_for_update';
COMMENT ON FUNCTION skgen_catalog.number_for_update IS 'stands in for skgen_number in the target lists of UPDATE and MERGE';

CREATE FUNCTION @extschema@.skgen_advance_number(keyspace text, next_number bigint) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_advance_number(text, bigint) IS
'Moves a series that has just one scope forward, never back, so that it goes on from next_number.';

CREATE FUNCTION @extschema@.skgen_advance_number(keyspace text, next_number bigint, VARIADIC scope "any")
    RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.skgen_advance_number(text, bigint, "any") IS
'Moves a scope forward, never back, so that it goes on from next_number.';

CREATE FUNCTION skgen_catalog.list_numbers(series text) RETURNS TABLE (scope text[], last_number bigint)
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'skgen_list_numbers';
COMMENT ON FUNCTION skgen_catalog.list_numbers IS 'one series'' rows of skgen_numbers';

CREATE VIEW @extschema@.skgen_numbers AS
SELECT k.keyspace, n.scope, n.last_number
FROM skgen_catalog.list_keyspaces() AS k, skgen_catalog.list_numbers(k.keyspace) AS n;
COMMENT ON VIEW @extschema@.skgen_numbers IS
'The last number of each scope, in the series that you may number from.';
