"""Gapless numbers and line numbers, beside a sequence and the SQL that a user would write."""

from collections.abc import Iterator

from harness import SUBJECT, Budget, Pgbench, Statement, Workload

SEQUENCE = "bigserial"
COUNTER = "counter table"
ROWS = "(SELECT generate_series(1, {n}) AS g) AS s"
SETUP = """
    SELECT skgen_create_series('s');
    CREATE SEQUENCE plain;
    CREATE TABLE counters (scope int PRIMARY KEY, last bigint);
    INSERT INTO counters VALUES (1, 0);
    CREATE FUNCTION count_in(which int) RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE number bigint;
    BEGIN
        INSERT INTO counters VALUES (which, 1)
        ON CONFLICT (scope) DO UPDATE SET last = counters.last + 1 RETURNING last INTO number;
        RETURN number;
    END $$;
"""
LINES = """
    SELECT skgen_create_series('s');
    CREATE TABLE by_series (doc int, line int, PRIMARY KEY (doc, line));
    CREATE TABLE by_table (LIKE by_series INCLUDING ALL);
    CREATE TABLE by_hand (LIKE by_series INCLUDING ALL);
    SELECT skgen_attach_line_numbers('by_series', 'line', '{doc}', series => 's'),
           skgen_attach_line_numbers('by_table', 'line', '{doc}');
    CREATE FUNCTION by_hand() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM pg_advisory_xact_lock(NEW.doc % 1000);
        NEW.line := coalesce((SELECT line FROM by_hand WHERE doc = NEW.doc
                              ORDER BY line DESC LIMIT 1), 0) + 1;
        RETURN NEW;
    END $$;
    CREATE TRIGGER by_hand BEFORE INSERT ON by_hand FOR EACH ROW EXECUTE FUNCTION by_hand()
"""


def bulk(call: str, before: str = "") -> Statement:
    return Statement(f"SELECT max({call}) FROM {ROWS}", before)


def one_scope() -> dict[str, Statement]:
    return {
        SUBJECT: bulk("skgen_number('s', 1, 2027)"),
        SEQUENCE: bulk("nextval('plain')"),
        "no number": bulk("1::bigint"),
    }


def one_a_transaction(clients: int) -> dict[str, Pgbench]:
    update = "UPDATE counters SET last = last + 1 WHERE scope = 1 RETURNING last"
    vacuum = "VACUUM counters, skgen_catalog.numbers"
    return {
        SUBJECT: Pgbench("SELECT skgen_number('s', 1)", clients, before=vacuum),
        COUNTER: Pgbench(update, clients, before=vacuum),
    }


def lines(table: str) -> Statement:
    emptied = f"TRUNCATE {table}; SELECT skgen_reset('s'); VACUUM skgen_catalog.numbers"
    return Statement(f"INSERT INTO {table} (doc) SELECT g / 10 FROM {ROWS}", emptied)


def workloads(_version: int) -> Iterator[Workload]:
    name = "skgen_number in bulk"
    yield Workload(name, (100_000, 1_000_000), SETUP, one_scope(), {SEQUENCE: 2})

    name = "One number a transaction, 8 clients on one scope"
    yield Workload(name, (4_000,), SETUP, one_a_transaction(8), {COUNTER: 1.2})

    # The turns are then not spent waiting for the disk.
    setup = SETUP + "ALTER DATABASE skgen_bench SET synchronous_commit = off"
    name = "One number a transaction, 8 clients, asynchronous commit"
    yield Workload(name, (16_000,), setup, one_a_transaction(8))

    emptied = "TRUNCATE counters; SELECT skgen_reset('s'); VACUUM skgen_catalog.numbers"
    new_scopes = {
        SUBJECT: bulk("skgen_number('s', g)", emptied),
        COUNTER: bulk("count_in(g)", emptied),
    }
    yield Workload("skgen_number, a new scope each row", (20_000, 200_000), SETUP, new_scopes)

    for name, table in (("Line numbers", "by_table"), ("Line numbers from a series", "by_series")):
        contenders = {SUBJECT: lines(table), "PL/pgSQL": lines("by_hand")}
        yield Workload(f"{name}, 10 a parent", (10_000, 100_000), LINES, contenders)


def budgets() -> Iterator[Budget]:
    yield Budget("`skgen_number` in bulk", (100_000, 200_000), SETUP, one_scope(), "no number", 150)

    alone = one_a_transaction(1)
    yield Budget("One number a transaction", (200, 2_200), SETUP, alone, COUNTER, 8_000)

    contenders = {SUBJECT: lines("by_series"), "no series": lines("by_table")}
    name = "Line numbers from a series, 10 a parent"
    yield Budget(name, (5_000, 15_000), LINES, contenders, "no series", 9_500)
