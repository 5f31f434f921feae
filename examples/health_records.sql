-- Health records, laid out as HP's Real Time Information Director (RTID) does:
-- all of a person's rows share a partition, which leads each primary key.
\set ON_ERROR_STOP on

-- The KEYS table of the system being replaced, one row a partition.
CREATE TABLE keys (name text, nextkey bigint, maxkey bigint, partitionid int, max_partitionid int);
INSERT INTO keys VALUES
    ('AUDITID',        1120, 99999999999999999, 0, 1),
    ('PERSONID',        200,            999999, 0, 4),
    ('PERSONID',    1000100,           1999999, 1, 4),
    ('PERSONID',    2000100,           2999999, 2, 4),
    ('PERSONID',    3000100,           3999999, 3, 4),
    ('ENCOUNTERID',      30,           9999999, 0, 4),
    ('ENCOUNTERID', 10000000,         19999999, 1, 4),
    ('ENCOUNTERID', 20000000,         29999999, 2, 4),
    ('ENCOUNTERID', 30000000,         39999999, 3, 4);

-- Import it: a keyspace for each name, and each partition goes on where it stopped.
SELECT count(skgen_create(name, partitions => max_partitionid, partition_size => maxkey + 1,
                          minimum_value => -1, block_size => 100)) AS keyspaces
FROM keys WHERE partitionid = 0;
SELECT count(skgen_advance(name, partitionid, nextkey)) AS partitions FROM keys;

-- The mapping of external ids.  A new one gets the next partition in turn.
CREATE TABLE external_id (
    source text,
    record_number text,
    person_id bigint NOT NULL,
    PRIMARY KEY (source, record_number));
SELECT skgen_attach('external_id', 'person_id', 'PERSONID');

-- A person comes with a key from the mapping, so only the partition is filled in.
CREATE TABLE person (
    part smallint,
    person_id bigint,
    born date,
    PRIMARY KEY (part, person_id));
SELECT skgen_attach('person', 'person_id', 'PERSONID', partition_column => 'part');

-- Parent-child affinity: an encounter goes to the partition of its person.
CREATE TABLE encounter (
    part smallint,
    encounter_id bigint,
    person_id bigint NOT NULL,
    reason text,
    PRIMARY KEY (part, encounter_id),
    FOREIGN KEY (part, person_id) REFERENCES person);
SELECT skgen_attach('encounter', 'encounter_id', 'ENCOUNTERID',
                    parent => 'person', partition_column => 'part');

-- Orders are numbered within their encounter, and lines within their order.
CREATE TABLE clinical_order (
    part smallint,
    encounter_id bigint,
    order_number int,
    department text,
    PRIMARY KEY (part, encounter_id, order_number),
    FOREIGN KEY (part, encounter_id) REFERENCES encounter);
SELECT skgen_attach_line_numbers('clinical_order', 'order_number', ARRAY['part', 'encounter_id']);

-- The largest table is also partitioned physically.
CREATE TABLE order_line (
    part smallint,
    encounter_id bigint,
    order_number int,
    line_number int,
    item text,
    PRIMARY KEY (part, encounter_id, order_number, line_number),
    FOREIGN KEY (part, encounter_id, order_number) REFERENCES clinical_order)
PARTITION BY LIST (part);
SELECT skgen_create_partitions('order_line', 'ENCOUNTERID');
SELECT skgen_attach_line_numbers('order_line', 'line_number', ARRAY['part', 'encounter_id', 'order_number']);

CREATE TABLE audit (audit_id bigint PRIMARY KEY DEFAULT skgen_next('AUDITID', 0), document jsonb);

-- Stores one incoming document, which knows nothing of our keys.
CREATE PROCEDURE receive(document jsonb) LANGUAGE plpgsql AS $$
DECLARE
    who bigint := skgen_map('external_id', 'person_id', document ->> 'source', document ->> 'record');
    visit encounter;
    request jsonb;
    number int;
BEGIN
    INSERT INTO audit (document) VALUES (document);
    INSERT INTO person (person_id, born) VALUES (who, (document ->> 'born')::date) ON CONFLICT DO NOTHING;
    INSERT INTO encounter (person_id, reason) VALUES (who, document ->> 'reason') RETURNING * INTO visit;

    FOR request IN SELECT jsonb_array_elements(document -> 'orders') LOOP
        INSERT INTO clinical_order (part, encounter_id, department)
        VALUES (visit.part, visit.encounter_id, request ->> 'department')
        RETURNING order_number INTO number;

        INSERT INTO order_line (part, encounter_id, order_number, item)
        SELECT visit.part, visit.encounter_id, number, jsonb_array_elements_text(request -> 'items');
    END LOOP;
END
$$;

CALL receive('{"source": "clinic", "record": "A-17", "born": "1970-03-01", "reason": "check-up", "orders": [
    {"department": "lab", "items": ["blood count", "lipids"]}, {"department": "imaging", "items": ["chest X-ray"]}]}');
CALL receive('{"source": "hospital", "record": "A-17", "born": "1985-11-20", "reason": "fracture", "orders": [
    {"department": "pharmacy", "items": ["ibuprofen"]}]}');
CALL receive('{"source": "clinic", "record": "A-17", "reason": "follow-up", "orders": [
    {"department": "lab", "items": ["lipids"]}]}');

-- A correction: a numbered line replaces the old one, and 0 adds a line.
INSERT INTO order_line VALUES (0, 30, 1, 2, 'fasting lipids'), (0, 30, 1, 0, 'glucose')
ON CONFLICT (part, encounter_id, order_number, line_number) DO UPDATE SET item = excluded.item;

SELECT part, person_id, encounter_id, order_number, line_number, item
FROM encounter JOIN order_line USING (part, encounter_id)
ORDER BY part, encounter_id, order_number, line_number;
