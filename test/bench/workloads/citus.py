"""Loads of a distributed table, on a Citus cluster of its own.  Skipped without Citus."""

import atexit
import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from harness import DATABASE, SUBJECT, Contender, Pgbench, Session, Statement, Workload, connect

WORKERS = 2
SETTINGS = """
    shared_preload_libraries = citus
    citus.enable_statistics_collection = off
    citus.node_conninfo = 'sslmode=disable'
    citus.shard_count = 4
    listen_addresses = ''
    max_wal_size = 20GB
    checkpoint_timeout = 1h
    autovacuum = off
"""
TABLES = {SUBJECT: "adopted", "bigserial": "serial", "skgen_distribute": "plain"}
SCHEMA = """
    CREATE EXTENSION skgen;
    SELECT skgen_create('k'), skgen_distribute('k');
    CREATE TABLE source (tenant integer);
    CREATE TABLE serial (tenant integer, id bigserial);
    CREATE TABLE adopted (tenant integer, id bigserial);
    CREATE TABLE plain (tenant integer, id bigint NOT NULL DEFAULT skgen_next('k'));
    SELECT skgen_adopt('adopted');
    SELECT create_distributed_table(t, 'tenant')
    FROM unnest('{source, serial, adopted, plain}'::regclass[]) AS t"""


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def start_node() -> str:
    """Returns the directory of its data and its socket."""
    node = tempfile.mkdtemp(prefix="citus")
    atexit.register(shutil.rmtree, node)
    run("initdb", "--username=postgres", "--auth=trust", "--locale=C", "--no-sync", node)
    with Path(node, "postgresql.conf").open("a", encoding="utf-8") as settings:
        settings.write(f"{SETTINGS}\nunix_socket_directories = '{node}'\n")
        settings.write(f"citus.local_hostname = '{node}'\n")
    run("pg_ctl", "start", f"--pgdata={node}", f"--log={node}/log")
    atexit.register(run, "pg_ctl", "stop", f"--pgdata={node}", "--mode=immediate")
    run("createdb", f"--host={node}", DATABASE)
    with connect(f"host={node} dbname={DATABASE}") as session:
        session.run("CREATE EXTENSION citus")
    return node


@functools.cache
def coordinator() -> str:
    node, port = start_node(), os.environ["PGPORT"]
    with connect(f"host={node} dbname={DATABASE}") as session:
        session.run(f"SELECT citus_set_coordinator_host('{node}', {port})")
        for _ in range(WORKERS):
            session.run(f"SELECT citus_add_node('{start_node()}', {port})")
        session.run(SCHEMA)
    return node


@dataclass(frozen=True)
class OnCluster:
    work: Contender

    def seconds(self, _session: Session, size: int) -> float:
        with patch.dict(os.environ, PGHOST=coordinator()), connect() as session:
            return self.work.seconds(session, size)


def load(name: str, sizes: tuple[int, ...], into: Callable[[str], Contender]) -> Workload:
    contenders = {label: OnCluster(into(table)) for label, table in TABLES.items()}
    return Workload(name, sizes, "", contenders)


def workloads(_version: int) -> Iterator[Workload]:
    if not Path(run("pg_config", "--sharedir"), "extension", "citus.control").exists():
        print("Citus is not installed, so its workloads are skipped.", file=sys.stderr)
        return

    fill = "TRUNCATE source; INSERT INTO source SELECT generate_series(1, {n})"
    yield load(
        "Citus, INSERT ... SELECT on the workers",
        (50_000, 500_000),
        lambda table: Statement(
            f"INSERT INTO {table} SELECT tenant FROM source", f"TRUNCATE {table}; {fill}"
        ),
    )
    yield load(
        "Citus, COPY through the coordinator",
        (50_000, 500_000),
        lambda table: Statement(
            f"COPY {table} (tenant) FROM PROGRAM 'seq {{n}}'", f"TRUNCATE {table}"
        ),
    )
    yield load(
        "Citus, one row a transaction",
        (2_000, 10_000),
        lambda table: Pgbench(
            f"\\set tenant random(1, 1000)\nINSERT INTO {table} VALUES (:tenant)",
            before=f"TRUNCATE {table}",
        ),
    )
