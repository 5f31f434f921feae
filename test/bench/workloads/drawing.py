"""Every way of calling for a key, beside sequences."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from harness import (
    IDLE_FUNCTIONS,
    LEVEL,
    SUBJECT,
    Budget,
    Contender,
    Pgbench,
    Statement,
    Together,
    Workload,
)

SETUP = """
    SELECT skgen_create('k'), skgen_create('other'), skgen_create('four', partitions => 4);
    CREATE SEQUENCE cached CACHE 1000;
    CREATE SEQUENCE cached_too CACHE 1000;
    CREATE SEQUENCE plain;
"""
BULK = (200_000, 2_000_000)
LOADS = (50_000, 500_000)
PEER = "CACHE 1000"
IDLE = {"idle function": "idle_function('k', 0)"}
SERIES = "(SELECT generate_series(1, {n}) AS g) AS s"


def keyed_by(ours: str = "skgen_next('k', 0)") -> dict[str, str]:
    return {
        SUBJECT: ours,
        PEER: "nextval('cached')",
        "bigserial": "nextval('plain')",
        "no key": "1::bigint",
    }


def bulk_select(call: str) -> str:
    return f"SELECT max({call}) FROM {SERIES}"


def each(calls: dict[str, str], make: Callable[[str], Contender]) -> dict[str, Contender]:
    return {label: make(call) for label, call in calls.items()}


def selects(version: int) -> Iterator[Workload]:
    def timed(calls: dict[str, str]) -> dict[str, Contender]:
        return each(calls, lambda call: Statement(bulk_select(call)))

    contenders = timed(keyed_by() | IDLE)
    if version >= 18:
        contenders["uuidv7()"] = Statement(f"SELECT count(uuidv7()) FROM {SERIES}")
    targets = {PEER: 2.5, "bigserial": 5}
    yield Workload("skgen_next in bulk", BULK, IDLE_FUNCTIONS + SETUP, contenders, targets)

    stamp = "SELECT max(k) FROM (SELECT skgen_stamp('k', 0, {n}) AS k) AS s"
    contenders = timed(keyed_by()) | {SUBJECT: Statement(stamp)}
    yield Workload("skgen_stamp in a select list", BULK, SETUP, contenders, {PEER: 2.8})

    sets = {
        SUBJECT: "skgen_stamp('k', 0, {n})",
        "generate_series": "generate_series(1::bigint, {n})",
    }
    contenders = each(sets, lambda call: Statement(f"SELECT max(k) FROM {call} AS k"))
    yield Workload("skgen_stamp in FROM", BULK, SETUP, contenders, {"generate_series": LEVEL})

    contenders = timed(keyed_by("skgen_next('k', g % 512)") | {"no key": "(g % 512)::bigint"})
    yield Workload("Partition changing every row, 512", BULK, SETUP, contenders, {PEER: 2})

    contenders = timed(keyed_by("skgen_next('four')"))
    yield Workload("Round-robin over 4 partitions", BULK, SETUP, contenders, {PEER: 2})

    alternating = {
        SUBJECT: "skgen_next(CASE g % 2 WHEN 0 THEN 'k' ELSE 'other' END, 0)",
        PEER: "nextval(CASE g % 2 WHEN 0 THEN 'cached'::regclass ELSE 'cached_too' END)",
    }
    yield Workload("Keyspace changing every row", BULK, SETUP, timed(alternating), {PEER: LEVEL})

    loop = "DO $$ DECLARE k bigint; BEGIN FOR i IN 1..{n} LOOP k := %s; END LOOP; END $$"
    contenders = each(keyed_by(), lambda call: Statement(loop % call))
    yield Workload("PL/pgSQL loop", BULK, SETUP, contenders, {PEER: LEVEL})


def into_table(version: int, key: str, load: str, supply: str) -> dict[str, Contender]:
    """Load through a default.  Under a primary key, "no key" supplies ready-made ones."""

    def table(column: str) -> str:
        return f"DROP TABLE IF EXISTS t; CREATE TABLE t (id {column} {key}, g int)"

    contenders = each(keyed_by(), lambda call: Statement(load, table(f"bigint DEFAULT {call}")))
    if key:
        contenders["no key"] = Statement(supply, table("bigint"))
    if version >= 18:
        contenders["uuidv7()"] = Statement(load, table("uuid DEFAULT uuidv7()"))
    return contenders


def loads(version: int) -> Iterator[Workload]:
    files = f"""
        SELECT current_setting('data_directory') || '/one.tsv' AS one,
               current_setting('data_directory') || '/two.tsv' AS two \\gset
        COPY (SELECT g FROM {SERIES}) TO :'one';
        COPY (SELECT g, g FROM {SERIES}) TO :'two'
    """
    ways = {
        "INSERT ... SELECT": (
            f"INSERT INTO t (g) SELECT g FROM {SERIES}",
            f"INSERT INTO t SELECT g, g FROM {SERIES}",
        ),
        "COPY": ("COPY t (g) FROM :'one'", "COPY t FROM :'two'"),
    }
    for name, (load, supply) in ways.items():
        for key, suffix in (("", ""), ("PRIMARY KEY", ", primary key")):
            yield Workload(
                f"{name} through a default{suffix}",
                LOADS,
                SETUP + files,
                into_table(version, key, load, supply),
                {PEER: 1.15, "no key": 0.95},
            )

    source = f"""
        CREATE TABLE source AS SELECT g, md5(g::text) AS t FROM {SERIES};
        VACUUM ANALYZE source;
        SET max_parallel_workers_per_gather = 1;
        SET min_parallel_table_scan_size = 0;
        SET parallel_setup_cost = 100
    """
    costly = "CREATE TABLE t AS SELECT %s AS id, g FROM source WHERE left(md5(md5(t)), 1) = '0'"
    contenders = each(keyed_by(), lambda call: Statement(costly % call, "DROP TABLE IF EXISTS t"))
    yield Workload(
        "CREATE TABLE AS over a costly scan", LOADS, SETUP + source, contenders, {PEER: 1.8}
    )


def clients() -> Iterator[Workload]:
    # Enough for each client that its first draw, which is timed below, counts for little.
    for number, sizes in ((2, (16_000, 64_000)), (32, (128_000, 384_000))):
        calls = {label: call for label, call in keyed_by().items() if label != "no key"}
        contenders: dict[str, Contender] = {
            label: Pgbench(f"SELECT {call}", clients=number) for label, call in calls.items()
        }
        name = f"One key a transaction, {number} clients"
        yield Workload(name, sizes, SETUP, contenders, {PEER: 0.97})

    # Two loaders on an uncached sequence take twenty times as long as the rest.
    calls = {label: call for label, call in keyed_by().items() if label != "bigserial"}
    contenders = each(calls, lambda call: Together([bulk_select(call)] * 2))
    yield Workload("2 bulk loaders on one partition", BULK, SETUP, contenders, {PEER: 1.5})

    apart = Together([bulk_select(f"skgen_next('k', {partition})") for partition in (0, 1)])
    contenders = contenders | {SUBJECT: apart}
    yield Workload("2 bulk loaders, a partition each", BULK, SETUP, contenders, {PEER: 2.3})

    for key, suffix in (("", ""), ("PRIMARY KEY", ", primary key")):
        table = f"DROP TABLE IF EXISTS t; CREATE TABLE t (id bigint DEFAULT %s {key}, g int)"
        contenders = {
            label: Pgbench("INSERT INTO t (g) VALUES (1)", before=table % call)
            for label, call in keyed_by().items()
            if not (key and label == "no key")
        }
        yield Workload(
            f"Single-row INSERT{suffix}", (1_000, 4_000), SETUP, contenders, {PEER: LEVEL}
        )


def connections() -> Iterator[Workload]:
    def timed(calls: dict[str, str]) -> dict[str, Contender]:
        return each(calls, lambda call: Pgbench(f"SELECT {call}", reconnect=True))

    name = "First draw on a new connection"
    sizes, targets = (50, 200), {"bigserial": LEVEL}
    yield Workload(name, sizes, IDLE_FUNCTIONS + SETUP, timed(keyed_by() | IDLE), targets)
    yield Workload(f"{name}, preloaded", sizes, SETUP, timed(keyed_by()), targets, preloaded=True)


def workloads(version: int) -> Iterator[Workload]:
    yield from selects(version)
    yield from loads(version)
    yield from clients()
    yield from connections()


def budgets() -> Iterator[Budget]:
    for call, most in (
        ("skgen_next('k', 0)", 80),
        ("skgen_next('k', g & 511)", 160),
        ("skgen_next('four')", 100),
    ):
        calls = {SUBJECT: call, "no key": keyed_by()["no key"], PEER: keyed_by()[PEER]}
        bulk = {label: Statement(bulk_select(each)) for label, each in calls.items()}
        yield Budget(f"`{call}` in bulk", (100_000, 200_000), SETUP, bulk, "no key", most)

    short = {label: Pgbench(f"SELECT {call}") for label, call in keyed_by().items()}
    yield Budget("One key a transaction", (200, 2_200), SETUP, short, PEER, 2_300)

    first = {label: replace(short[label], reconnect=True) for label in (SUBJECT, "bigserial")}
    yield Budget("First draw on a new connection", (1, 2), SETUP, first, "bigserial", 1_300_000)
