"""skgen_map and the current view, beside what a user would write by hand."""

from collections.abc import Iterator

from harness import SUBJECT, Pgbench, Statement, Workload

# Five rows for each natural key, in no order.
DIMENSION = """
    SELECT skgen_create('k', partitions => 4);
    CREATE TABLE source AS SELECT 'customer-' || g % ({n} / 5) AS code
        FROM generate_series(1, {n}) AS g ORDER BY md5(g::text);
    CREATE SEQUENCE cached CACHE 1000;
    CREATE TABLE ours (id bigint PRIMARY KEY DEFAULT skgen_next('k', 0), code text UNIQUE);
    CREATE TABLE theirs (id bigint PRIMARY KEY DEFAULT nextval('cached'), code text UNIQUE);
    CREATE UNLOGGED TABLE fact (id bigint);
    CREATE FUNCTION get_or_create(wanted text) RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE
        key bigint;
    BEGIN
        LOOP
            SELECT id INTO key FROM theirs WHERE code = wanted;
            EXIT WHEN FOUND;
            INSERT INTO theirs (code) VALUES (wanted) ON CONFLICT DO NOTHING RETURNING id INTO key;
            EXIT WHEN FOUND;
        END LOOP;
        RETURN key;
    END $$;
    VACUUM ANALYZE source"""
ATTACH = """ALTER TABLE ours ALTER id DROP DEFAULT; SELECT skgen_attach('ours', 'id', 'k')"""
FILL = """
    INSERT INTO ours (code) SELECT DISTINCT code FROM source;
    INSERT INTO theirs (code) SELECT DISTINCT code FROM source;
    VACUUM ANALYZE ours, theirs"""

MAP = "INSERT INTO fact SELECT skgen_map('ours', 'id', code) FROM source"
GET_OR_CREATE = "INSERT INTO fact SELECT get_or_create(code) FROM source"
INSERT_THEN_JOIN = """
    INSERT INTO theirs (code) SELECT DISTINCT code FROM source AS s
        WHERE NOT EXISTS (SELECT FROM theirs WHERE code = s.code) ON CONFLICT DO NOTHING;
    INSERT INTO fact SELECT id FROM source JOIN theirs USING (code)"""

# Ten changes for each value, some of them late and some deletes.
CHANGE_LOG = """
    SELECT skgen_create('k', partitions => 8);
    CREATE TABLE log (id bigint PRIMARY KEY, account int, version int NOT NULL, deleted boolean);
    SELECT skgen_attach('log', 'id', 'k', key_by => '{account}');
    INSERT INTO log (account, version, deleted)
        SELECT g % ({n} / 10), hashint4(g) & 7, g % 23 = 0 FROM generate_series(1, {n}) AS g;
    SELECT skgen_create_current_view('ours', 'log', '{version}', 'deleted');
    CREATE VIEW distinct_on AS SELECT * FROM (
        SELECT DISTINCT ON (account) * FROM log ORDER BY account, version DESC, id DESC) AS l
        WHERE deleted IS NOT TRUE;
    CREATE VIEW windowed AS SELECT id, account, version, deleted FROM (
        SELECT *, row_number() OVER (PARTITION BY account ORDER BY version DESC, id DESC) AS place
        FROM log) AS l WHERE place = 1 AND deleted IS NOT TRUE;
    VACUUM ANALYZE log"""
VIEWS = {SUBJECT: "ours", "DISTINCT ON": "distinct_on", "window": "windowed"}
LEVEL_WITH_VIEWS = {"DISTINCT ON": 0.95, "window": 0.95}


def bulk_mapping(name: str, setup: str, before: str) -> Workload:
    return Workload(
        name,
        (50_000, 500_000),
        setup,
        {
            SUBJECT: Statement(MAP, before),
            "get-or-create": Statement(GET_OR_CREATE, before),
            "insert, then join": Statement(INSERT_THEN_JOIN, before),
        },
        {"get-or-create": 3, "insert, then join": 0.95},
    )


def workloads(_version: int) -> Iterator[Workload]:
    empty = "TRUNCATE ours, theirs, fact"
    yield bulk_mapping("skgen_map, new natural keys", DIMENSION, empty)
    yield bulk_mapping("skgen_map, new keys, attached table", f"{DIMENSION}; {ATTACH}", empty)
    yield bulk_mapping("skgen_map, known natural keys", f"{DIMENSION}; {FILL}", "TRUNCATE fact")

    one_code = "'customer-' || (random() * 999)::int"
    yield Workload(
        "skgen_map, one known key a transaction",
        (20_000,),
        f"{DIMENSION}; {FILL}",
        {
            SUBJECT: Pgbench(f"SELECT skgen_map('ours', 'id', {one_code})"),
            "get-or-create": Pgbench(f"SELECT get_or_create({one_code})"),
        },
        {"get-or-create": 0.95},
    )

    yield Workload(
        "Current view, whole",
        (50_000, 500_000),
        CHANGE_LOG,
        {label: Statement(f"SELECT sum(id) FROM {view}") for label, view in VIEWS.items()},
        LEVEL_WITH_VIEWS,
    )

    lookups = """DO $$ BEGIN FOR n IN 1..5000 LOOP
        PERFORM * FROM VIEW WHERE account = n; END LOOP; END $$"""
    yield Workload(
        "Current view, 5,000 lookups of one value",
        (50_000, 500_000),
        CHANGE_LOG,
        {label: Statement(lookups.replace("VIEW", view)) for label, view in VIEWS.items()},
        LEVEL_WITH_VIEWS,
    )
