"""Attached tables, beside bigserial and the triggers that a user would write."""

import os
from collections.abc import Iterator

from harness import IDLE_FUNCTIONS, LEVEL, SUBJECT, Budget, Contender, Pgbench, Statement, Workload

SERIAL = "bigserial"
CACHED = "CACHE 1000"
IDLE = "idle trigger"
BY_HAND = "PL/pgSQL"
LOADS = (50_000, 300_000)
COUNTED = (5_000, 15_000)
SERIES = "generate_series(0, {n} - 1) AS g"
ROWS_FILE = os.environ.get("PGDATA", "") + "/tenants.tsv"
STRATEGIES = {
    "partition_from": ", partition_from => 'tenant'",
    "round-robin": "",
    "key_by": ", key_by => '{tenant,code}'",
}
TABLES = {SUBJECT: "ours", SERIAL: "plain", CACHED: "cached", IDLE: "idle"}


def create(table: str, key: str, partitioned: bool) -> str:
    columns = f"CREATE TABLE {table} (id {key}, tenant int, code int)"
    if not partitioned:
        return columns
    parts = (f"CREATE TABLE {table}_{n} PARTITION OF {table} FOR VALUES IN ({n})" for n in range(4))
    return "; ".join([f"{columns} PARTITION BY LIST (tenant)", *parts])


def tables(strategy: str, key: str = "", partitioned: bool = False) -> str:
    """The idle trigger is in C and does nothing, so its table gets a ready-made key."""
    return f"""
        {IDLE_FUNCTIONS}
        SELECT skgen_create('k', partitions => 4);
        {create("ours", f"bigint {key}", partitioned)};
        {create("plain", f"bigserial {key}", partitioned)};
        {create("cached", f"bigserial {key}", partitioned)};
        {create("idle", f"bigint {key} DEFAULT 1", partitioned)};
        ALTER SEQUENCE cached_id_seq CACHE 1000;
        CREATE TRIGGER idle BEFORE INSERT ON idle FOR EACH ROW EXECUTE FUNCTION idle_trigger();
        SELECT skgen_attach('ours', 'id', 'k'{STRATEGIES[strategy]});
    """


def loads(sql: str) -> dict[str, Statement]:
    return {
        label: Statement(sql.replace("{table}", table), before=f"TRUNCATE {table}")
        for label, table in TABLES.items()
    }


def inserts() -> dict[str, Statement]:
    return loads(f"INSERT INTO {{table}} (tenant, code) SELECT g % 4, g FROM {SERIES}")


def copies(tenant: str = "g % 4") -> dict[str, Statement]:
    """The file is written untimed, for the size at hand."""
    write = f"COPY (SELECT {tenant}, g FROM {SERIES}) TO '{ROWS_FILE}'"
    return {
        label: Statement(load.sql, before=f"{load.before}; {write}")
        for label, load in loads(f"COPY {{table}} (tenant, code) FROM '{ROWS_FILE}'").items()
    }


def single_rows() -> dict[str, Pgbench]:
    return {
        label: Pgbench(f"INSERT INTO {table} (tenant, code) VALUES (1, 1)")
        for label, table in TABLES.items()
    }


def one_tenant() -> tuple[str, dict[str, Statement]]:
    """The way of docs/tables.md: a default that names the tenant, and no trigger."""
    setup = """
        SELECT skgen_detach('ours', 'id');
        ALTER TABLE ours ALTER id SET DEFAULT skgen_next('k', 1)"""
    return tables("partition_from") + setup, copies("1")


def keys() -> Iterator[Workload]:
    targets = {SERIAL: 1.2, IDLE: LEVEL}
    for strategy in STRATEGIES:
        name = f"INSERT ... SELECT, attached by {strategy}"
        yield Workload(name, LOADS, tables(strategy), {**inserts()}, targets)

    # Ready-made keys in the same pattern as ours, so that the index does the same work.
    same_keys = f"INSERT INTO idle SELECT g % 4 * 10000000000 + g, g % 4, g FROM {SERIES}"
    indexed = inserts() | {IDLE: Statement(same_keys, before="TRUNCATE idle")}
    setup = tables("partition_from", "PRIMARY KEY")
    yield Workload("INSERT ... SELECT, attached, primary key", LOADS, setup, {**indexed}, targets)

    setup = tables("partition_from", partitioned=True)
    yield Workload("INSERT ... SELECT, attached, partitioned", LOADS, setup, {**inserts()}, targets)
    yield Workload("COPY, attached, partitioned", LOADS, setup, {**copies()}, {IDLE: LEVEL})

    setup = tables("partition_from")
    yield Workload("COPY, attached by partition_from", LOADS, setup, {**copies()}, {IDLE: LEVEL})

    setup += "ALTER DATABASE skgen_bench SET synchronous_commit = off"
    name = "Single-row INSERT, attached, asynchronous commit"
    yield Workload(name, (20_000,), setup, {**single_rows()})

    setup, contenders = one_tenant()
    yield Workload("COPY, a tenant at a time", LOADS, setup, {**contenders}, {SERIAL: 1.2})


def parents() -> Iterator[Workload]:
    setup = """
        SELECT skgen_create('k', partitions => 4), skgen_create('parents', partitions => 4);
        CREATE TABLE parent (id bigint PRIMARY KEY, part int);
        INSERT INTO parent SELECT g, g % 4 FROM generate_series(0, {n} / 5) AS g;
        SELECT skgen_attach('parent', 'id', 'parents', partition_column => 'part');

        CREATE TABLE ours (id bigint, parent bigint REFERENCES parent, part int);
        SELECT skgen_attach('ours', 'id', 'k', parent => 'parent', partition_column => 'part');

        CREATE TABLE by_hand (id bigint, parent bigint REFERENCES parent, part int);
        CREATE SEQUENCE cached CACHE 1000;
        CREATE FUNCTION by_hand() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            SELECT part INTO STRICT NEW.part FROM parent WHERE id = NEW.parent;
            NEW.id := NEW.part * 10000000000 + nextval('cached');
            RETURN NEW;
        END $$;
        CREATE TRIGGER by_hand BEFORE INSERT ON by_hand FOR EACH ROW EXECUTE FUNCTION by_hand()
    """
    contenders: dict[str, Contender] = {
        label: Statement(
            f"INSERT INTO {table} (parent) SELECT g % ({{n}} / 5) FROM {SERIES}",
            before=f"TRUNCATE {table}",
        )
        for label, table in {SUBJECT: "ours", BY_HAND: "by_hand"}.items()
    }
    name = "INSERT ... SELECT, attached by parent"
    yield Workload(name, (5_000, 50_000), setup, contenders, {BY_HAND: 1.5})


def workloads(_version: int) -> Iterator[Workload]:
    yield from keys()
    yield from parents()


def budgets() -> Iterator[Budget]:
    for strategy, most in (("partition_from", 70), ("round-robin", 100), ("key_by", 370)):
        name = f"INSERT ... SELECT, attached by {strategy}"
        yield Budget(name, COUNTED, tables(strategy), inserts(), IDLE, most)

    setup = tables("partition_from", partitioned=True)
    yield Budget("INSERT ... SELECT, attached, partitioned", COUNTED, setup, inserts(), IDLE, -500)

    setup = tables("partition_from")
    yield Budget("COPY, attached by partition_from", COUNTED, setup, copies(), IDLE, 70)
    yield Budget("Single-row INSERT, attached", (200, 600), setup, single_rows(), IDLE, 12_500)
