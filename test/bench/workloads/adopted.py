"""Adopted columns, beside the sequences that they replace."""

import os
from collections.abc import Iterator

from harness import LEVEL, SUBJECT, Budget, Pgbench, Statement, Workload

SERIAL = "bigserial"
CACHED = "CACHE 1000"
ONE_SECOND = "one second"
LOADS = (50_000, 500_000)
COUNTED = (5_000, 15_000)
SERIES = "generate_series(1, {n}) AS g"
ROWS_FILE = os.environ.get("PGDATA", "") + "/amounts.tsv"
TABLES = {SUBJECT: "ours", SERIAL: "plain", CACHED: "cached"}
ASYNCHRONOUS = "ALTER DATABASE skgen_bench SET synchronous_commit = off"


def tables(key: str = "") -> str:
    return f"""
        CREATE TABLE ours (id bigserial {key}, amount int);
        CREATE TABLE plain (id bigserial {key}, amount int);
        CREATE TABLE cached (id bigserial {key}, amount int);
        ALTER SEQUENCE cached_id_seq CACHE 1000;
        SELECT skgen_adopt('ours');
    """


def loads(sql: str, before: str = "") -> dict[str, Statement]:
    return {
        label: Statement(sql.replace("{table}", table), before=f"TRUNCATE {table}; {before}")
        for label, table in TABLES.items()
    }


def inserts() -> dict[str, Statement]:
    return loads(f"INSERT INTO {{table}} (amount) SELECT g FROM {SERIES}")


def copies() -> dict[str, Statement]:
    """The file is written untimed, for the size at hand."""
    write = f"COPY (SELECT g FROM {SERIES}) TO '{ROWS_FILE}'"
    return loads(f"COPY {{table}} (amount) FROM '{ROWS_FILE}'", write)


def imports() -> dict[str, Statement]:
    """Each key is a new highest one, which is the most work."""
    last = "(SELECT coalesce(last_offset, 0) FROM skgen_keyspaces)"
    write = f"COPY (SELECT {last} + 100000 + g, g FROM {SERIES}) TO '{ROWS_FILE}'"
    return loads(f"COPY {{table}} FROM '{ROWS_FILE}'", write)


def single_rows() -> dict[str, Pgbench]:
    return {
        label: Pgbench(f"INSERT INTO {table} (amount) VALUES (1)")
        for label, table in TABLES.items()
    }


def updates() -> dict[str, Pgbench]:
    return {
        label: Pgbench(
            f"UPDATE {table} SET amount = amount + 1 WHERE id = 1",
            before=f"INSERT INTO {table} VALUES (1, 1) ON CONFLICT DO NOTHING",
        )
        for label, table in TABLES.items()
    }


def moves() -> Iterator[Workload]:
    """The whole call is timed, which is longer than it holds its locks."""
    setup = f"""
        CREATE UNLOGGED TABLE large (id bigserial);
        INSERT INTO large SELECT g FROM {SERIES};
        ALTER TABLE large ADD PRIMARY KEY (id)
    """
    contenders = {
        SUBJECT: Statement("SELECT skgen_adopt('large'); SELECT skgen_release('large')"),
        ONE_SECOND: Statement("SELECT pg_sleep(1)"),
    }
    name = "Adopting and releasing an indexed table"
    yield Workload(name, (10_000_000,), setup, contenders, {ONE_SECOND: 1}, whole=True)


def workloads(_version: int) -> Iterator[Workload]:
    keyed = tables("PRIMARY KEY")
    name = "INSERT ... SELECT, adopted"
    yield Workload(name, LOADS, tables(), {**inserts()}, {SERIAL: 1.3, CACHED: 1.1})
    yield Workload(f"{name}, primary key", LOADS[:1], keyed, {**inserts()})
    yield Workload("COPY, adopted", LOADS, tables(), {**copies()}, {SERIAL: 1.7, CACHED: 1.1})
    yield Workload("COPY, adopted, keys supplied", LOADS[1:], tables(), {**imports()})
    name = "Single-row INSERT, adopted"
    yield Workload(name, (1_000, 4_000), keyed, {**single_rows()}, {SERIAL: LEVEL})

    # With no wait for the disk, all that is left is the work itself.
    keyed += ASYNCHRONOUS
    yield Workload(f"{name}, asynchronous commit", (20_000,), keyed, {**single_rows()})
    name = "Single-row UPDATE, adopted, asynchronous commit"
    yield Workload(name, (20_000,), keyed, {**updates()})
    yield from moves()


def budgets() -> Iterator[Budget]:
    keyed = tables("PRIMARY KEY") + ASYNCHRONOUS
    yield Budget("INSERT ... SELECT, adopted", COUNTED, tables(), inserts(), CACHED, -750)
    yield Budget("COPY, adopted", COUNTED, tables(), copies(), CACHED, -750)
    yield Budget("COPY, adopted, keys supplied", COUNTED, tables(), imports(), SERIAL, 350)
    yield Budget("Single-row INSERT, adopted", (200, 600), keyed, single_rows(), SERIAL, 5_500)
    yield Budget("Single-row UPDATE, adopted", (200, 600), keyed, updates(), SERIAL, 3_500)
