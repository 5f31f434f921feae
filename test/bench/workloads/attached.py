"""Attached tables and line numbers, beside the triggers a user would write."""

from collections.abc import Callable, Iterator

from harness import SUBJECT, Contender, Pgbench, Statement, Workload

PEER = "PL/pgSQL"
LIMIT = "no trigger"
TABLES = {SUBJECT: "ours", PEER: "by_hand", LIMIT: "bare"}
LOADS = (50_000, 500_000)
LINES = (20_000, 200_000)
SINGLE_ROWS = (20_000,)

KEYSPACES = """
    SELECT skgen_create('k', partitions => 4), skgen_create('parents', partitions => 4);
    CREATE SEQUENCE cached CACHE 1000;
"""
SERIES = "generate_series(0, {n} - 1) AS g"


def three_tables(columns: str, by_hand: str, attach: str) -> str:
    tables = "".join(f"CREATE TABLE {table} ({columns});" for table in TABLES.values())
    return f"""
        {tables}
        CREATE FUNCTION by_hand() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN {by_hand}; RETURN NEW; END $$;
        CREATE TRIGGER by_hand BEFORE INSERT ON by_hand FOR EACH ROW EXECUTE FUNCTION by_hand();
        SELECT {attach}"""


def inserts(
    rows: str, filled: str, make: Callable[..., Contender] = Statement
) -> dict[str, Contender]:
    """The first column is null where a trigger fills it, and otherwise "filled"."""
    return {
        label: make(
            f"INSERT INTO {table} SELECT {filled if label == LIMIT else 'NULL'}, {rows}",
            before=f"TRUNCATE {table}",
        )
        for label, table in TABLES.items()
    }


def attached(arguments: str, key: str = "id bigint") -> str:
    return KEYSPACES + three_tables(
        f"{key}, tenant int, code int",
        "IF NEW.id IS NULL THEN NEW.id := nextval('cached'); END IF",
        f"skgen_attach('ours', 'id', 'k'{arguments})",
    )


def keys() -> Iterator[Workload]:
    load = inserts(f"g % 4, g FROM {SERIES}", "g")
    for name, setup in {
        "round-robin": attached(""),
        "partition_from": attached(", partition_from => 'tenant'"),
        "key_by": attached(", key_by => '{tenant,code}'"),
        "primary key": attached(", partition_from => 'tenant'", "id bigint PRIMARY KEY"),
    }.items():
        yield Workload(f"Attached table, {name}", LOADS, setup, load, {PEER: 1.5})

    one_row = inserts("1, 1", "1", Pgbench)
    setup = attached(", partition_from => 'tenant'")
    setup += "; ALTER DATABASE skgen_bench SET synchronous_commit = off"
    yield Workload("Attached table, single rows", SINGLE_ROWS, setup, one_row)


def parents() -> Iterator[Workload]:
    setup = KEYSPACES + """
        CREATE TABLE parent (id bigint PRIMARY KEY, part int);
        INSERT INTO parent SELECT g, g % 4 FROM generate_series(0, {n} / 5) AS g;
        SELECT skgen_attach('parent', 'id', 'parents', partition_column => 'part');
    """
    setup += three_tables(
        "id bigint, parent bigint REFERENCES parent, part int",
        "SELECT part INTO STRICT NEW.part FROM parent WHERE id = NEW.parent;"
        "NEW.id := (NEW.part::bigint << 33) + nextval('cached')",
        "skgen_attach('ours', 'id', 'k', parent => 'parent', partition_column => 'part')",
    )
    for name, parent in {"parent": "g / 5", "parents interleaved": "g % ({n} / 5)"}.items():
        load = inserts(f"{parent} FROM {SERIES}", "g")
        yield Workload(f"Attached table, {name}", LINES, setup, load, {PEER: 1.5})


def lines(foreign_key: str) -> str:
    return """
        CREATE TABLE parent (id int PRIMARY KEY);
        INSERT INTO parent SELECT generate_series(0, {n});
    """ + three_tables(
        f"line int, parent int {foreign_key}, PRIMARY KEY (parent, line)",
        "PERFORM FROM parent WHERE id = NEW.parent FOR NO KEY UPDATE;"
        "SELECT coalesce(max(line), 0) + 1 INTO NEW.line FROM by_hand WHERE parent = NEW.parent",
        "skgen_attach_line_numbers('ours', 'line', '{parent}')",
    )


def line_numbers() -> Iterator[Workload]:
    for name, setup, parent in (
        ("5 a parent", lines(""), "g / 5"),
        ("parents interleaved", lines(""), "g % ({n} / 5)"),
        ("foreign key", lines("REFERENCES parent"), "g / 5"),
    ):
        load = inserts(f"{parent} FROM {SERIES}", "g")
        yield Workload(f"Line numbers, {name}", LINES, setup, load, {PEER: 3})


def workloads(_version: int) -> Iterator[Workload]:
    yield from keys()
    yield from parents()
    yield from line_numbers()
