"""Readers that miss no row, beside the other ways to get one."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event

from harness import LEVEL, SUBJECT, Budget, Pgbench, Session, Statement, Workload, connect

SETUP = """
    SELECT skgen_create('k');
    CREATE SEQUENCE cached CACHE 1000;
    CREATE TABLE ours (id bigint PRIMARY KEY DEFAULT skgen_next('k', 0), g int);
    CREATE TABLE serial (id bigserial PRIMARY KEY, g int);
    CREATE TABLE stamped (id bigserial PRIMARY KEY, g int,
                          writer xid8 DEFAULT pg_current_xact_id());
    CREATE TABLE cached_keys (id bigint PRIMARY KEY DEFAULT nextval('cached'), g int);
"""
POLL_SECONDS = 0.01
BELOW_HORIZON = "id <= skgen_horizon('k', 0)"


def insert(table: str) -> str:
    return f"INSERT INTO {table} (g) VALUES (1)"


def poll(table: str, bound: str = "true") -> str:
    """The last key that can be read after {last}, or else that one."""
    return f"SELECT coalesce(max(id), {{last}}) FROM {table} WHERE id > {{last}} AND {bound}"


@dataclass(frozen=True)
class Polled:
    """Writers, timed while a reader on another connection keeps up with them."""

    writers: Pgbench
    poll: str

    def read_until(self, done: Event) -> None:
        last = "0"
        with connect() as reader:
            while not done.wait(POLL_SECONDS):
                last = reader.run(self.poll.format(last=last))[0]

    def seconds(self, session: Session, size: int) -> float:
        done = Event()
        with ThreadPoolExecutor() as pool:
            reading = pool.submit(self.read_until, done)
            try:
                return self.writers.seconds(session, size)
            finally:
                done.set()
                reading.result()


@dataclass(frozen=True)
class Delay:
    """From a row's commit until it is read, while an old row is updated for {n} ms."""

    table: str
    poll: str
    beside_update: bool = True

    def seconds(self, session: Session, size: int) -> float:
        old = session.run(f"{insert(self.table)} RETURNING id")[0]
        with connect() as other:
            other.run(f"BEGIN; UPDATE {self.table} SET g = 2 WHERE id = {old}")
            if not self.beside_update:
                other.run("COMMIT AND CHAIN")
            session.run(insert(self.table))
            other.send(f"SELECT pg_sleep({size / 1000}); COMMIT")
            start = time.perf_counter()
            while session.run(self.poll.format(last=old))[0] == old:
                pass
            end = time.perf_counter()
            other.wait()
        return end - start


def many_partitions(count: str) -> str:
    return f"""
        SELECT skgen_create('many', partitions => {count}), skgen_create('one');
        SELECT count(skgen_next('many', g)) FROM generate_series(0, {count} - 1) AS g;
        SELECT skgen_next('one', 0);
        SELECT count(*) FROM skgen_consume('many', 'c');
        SELECT count(*) FROM skgen_consume('one', 'c')
    """


def consume(keyspace: str) -> str:
    return f"SELECT count(*) FROM skgen_consume('{keyspace}', 'c')"


def workloads(_version: int) -> Iterator[Workload]:
    ours = Pgbench(insert("ours"), clients=8)
    in_turn = Pgbench("INSERT INTO serial (g) SELECT 1 FROM pg_advisory_xact_lock(1)", clients=8)
    yield Workload(
        "8 writers while a reader polls",
        (2_000, 8_000),
        SETUP,
        {
            SUBJECT: Polled(ours, poll("ours", BELOW_HORIZON)),
            "writers take turns": Polled(in_turn, poll("serial")),
            "no reader": ours,
        },
        {"writers take turns": 3},
    )

    older_than_all = "writer < pg_snapshot_xmin(pg_current_snapshot())"
    after_writers = f"BEGIN; LOCK serial IN SHARE MODE; {poll('serial')}; COMMIT"
    yield Workload(
        "Delay before a row is read, beside a transaction of so many ms",
        (20, 200),
        SETUP,
        {
            SUBJECT: Delay("ours", poll("ours", BELOW_HORIZON)),
            "no such transaction": Delay("ours", poll("ours", BELOW_HORIZON), beside_update=False),
            "pg_snapshot_xmin": Delay("stamped", poll("stamped", older_than_all)),
            "waiting for writers": Delay("serial", after_writers),
        },
        {"no such transaction": LEVEL},
        whole=True,
    )

    yield Workload(
        "skgen_consume with nothing new, among many partitions",
        (10_000, 100_000),
        many_partitions("{n}"),
        {
            SUBJECT: Statement(consume("many")),
            "one partition": Statement(consume("one")),
            "reading them all": Statement("SELECT count(*) FROM skgen_partitions"),
        },
        {"one partition": 0.5},
        whole=True,
    )


def budgets() -> Iterator[Budget]:
    sizes = (200, 1_200)
    writers = {SUBJECT: Pgbench(insert("ours")), "CACHE 1000": Pgbench(insert("cached_keys"))}

    # Version 1.0.0 took 57,665, which was 6,210 above.  This allows 3% more.
    yield Budget("Single-row INSERT, with no reader", sizes, SETUP, writers, "CACHE 1000", 7_900)

    nothing_new = "SELECT * FROM ours WHERE id > 1000"
    polls = {
        SUBJECT: Pgbench(f"{nothing_new} AND {BELOW_HORIZON}", before=insert("ours")),
        "no horizon": Pgbench(nothing_new),
    }
    yield Budget("A poll below the horizon", sizes, SETUP, polls, "no horizon", 35_000)

    calls = {SUBJECT: Pgbench(consume("many")), "no call": Pgbench("SELECT count(*)")}
    name = "`skgen_consume` with nothing new, 10,000 partitions"
    yield Budget(name, sizes, many_partitions("10000"), calls, "no call", 55_000)
