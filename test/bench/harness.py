"""What a workload is, and how one is timed."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from statistics import median
from typing import IO, Protocol

DATABASE = "skgen_bench"
SUBJECT = "skgen"
LEVEL = 0.95  # as fast, within the noise between runs
CORES = os.cpu_count() or 1
LEAST_SECONDS = 1.5  # brief work is the noisiest, so it gets more rounds
END = "end of output"

# Setup for the contenders that do nothing.
IDLE_FUNCTIONS = """
    \\! make -s test/t/modules/idle.so
    \\set module `pwd` /test/t/modules/idle
    CREATE FUNCTION idle_trigger() RETURNS trigger LANGUAGE c AS :'module';
    CREATE FUNCTION idle_function(text, bigint) RETURNS bigint LANGUAGE c AS :'module';
"""


class Session:
    """One open connection, through psql."""

    def __init__(self, commands: IO[str], output: IO[str]) -> None:
        self.commands = commands
        self.output = output

    def send(self, sql: str) -> None:
        self.commands.write(f"{sql};\n\\echo {END}\n")
        self.commands.flush()

    def wait(self) -> list[str]:
        lines: list[str] = []
        for line in self.output:
            if line.strip() == END:
                return lines
            lines.append(line.strip())
        raise RuntimeError("psql stopped on an error")

    def run(self, sql: str) -> list[str]:
        self.send(sql)
        return self.wait()


@contextmanager
def connect(database: str = DATABASE) -> Iterator[Session]:
    command = ["psql", "-XAqt", "--set=ON_ERROR_STOP=1", database]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as psql:
        assert psql.stdin is not None
        assert psql.stdout is not None
        session = Session(psql.stdin, psql.stdout)
        session.run("SET client_min_messages = warning")
        yield session


def sized(sql: str, size: int) -> str:
    return sql.replace("{n}", str(size))


class Contender(Protocol):
    def seconds(self, session: Session, size: int) -> float: ...


@dataclass(frozen=True)
class Statement:
    """SQL timed in the workload's connection.  "before" is run first, untimed."""

    sql: str
    before: str = ""

    def seconds(self, session: Session, size: int) -> float:
        session.run(sized(self.before, size))
        start = time.perf_counter()
        session.run(sized(self.sql, size))
        return time.perf_counter() - start


@dataclass(frozen=True)
class Together:
    """Statements started at once, a connection each, timed until the last ends."""

    statements: Sequence[str]
    before: str = ""

    def seconds(self, session: Session, size: int) -> float:
        session.run(sized(self.before, size))
        with ExitStack() as stack:
            clients = [stack.enter_context(connect()) for _ in self.statements]
            start = time.perf_counter()
            for client, sql in zip(clients, self.statements, strict=True):
                client.send(sized(sql, size))
            for client in clients:
                client.wait()
            end = time.perf_counter()
        return end - start


@contextmanager
def on_one_core() -> Iterator[None]:
    """For new clients and their backends.

    A lone client takes twice as long when its backend sleeps on another core, and which
    contender the kernel does that to is chance.
    """
    pid_file = Path(os.environ["PGDATA"], "postmaster.pid")
    processes = [os.getpid(), int(pid_file.read_text().split()[0])]
    cores = os.sched_getaffinity(0)
    try:
        for process in processes:
            os.sched_setaffinity(process, {max(cores)})
        yield
    finally:
        for process in processes:
            os.sched_setaffinity(process, cores)


@dataclass(frozen=True)
class Pgbench:
    """A prepared statement run {n} times in all, each in a transaction of its own."""

    sql: str
    clients: int = 1
    reconnect: bool = False
    before: str = ""

    def seconds(self, session: Session, size: int) -> float:
        session.run(self.before)
        placed = on_one_core() if self.clients == 1 else nullcontext()
        with placed, tempfile.NamedTemporaryFile("w") as script:
            script.write(self.sql)
            script.flush()
            options = [f"--file={script.name}", f"--transactions={size // self.clients}"]
            options += [f"--client={self.clients}", f"--jobs={min(self.clients, CORES)}"]
            options += ["--connect"] if self.reconnect else ["--protocol=prepared"]
            report = subprocess.check_output(
                ["pgbench", "--no-vacuum", *options, DATABASE], text=True
            )
        return size / float(re.findall(r"tps = ([\d.]+)", report)[0])


@dataclass(frozen=True)
class Workload:
    """One job done several ways, the one labelled SUBJECT being ours.

    In all SQL, {n} stands for the size.  A target is the least speed, as a
    multiple of the contender with that label, that skgen should reach.  The time is
    shown for each of the {n} items, or with "whole" for the job.  With "preloaded",
    the server loads skgen as it starts.
    """

    name: str
    sizes: Sequence[int]
    setup: str
    contenders: Mapping[str, Contender]
    targets: dict[str, float] = field(default_factory=dict)
    whole: bool = False
    preloaded: bool = False


@dataclass(frozen=True)
class Budget:
    """The most instructions that SUBJECT may spend on one row or transaction, above
    what the contender labelled "above" spends.  Other contenders are only shown.

    Each contender runs at both sizes, and the difference is counted, which leaves out
    connecting and warming up.  It runs on a connection of its own, so settings go in
    ALTER DATABASE.
    """

    name: str
    sizes: tuple[int, int]
    setup: str
    contenders: Mapping[str, Statement | Pgbench]
    above: str
    most: int


@dataclass(frozen=True)
class Footprint:
    """The bytes that one thing takes.  Each query's last line is that number."""

    name: str
    setup: str
    queries: Mapping[str, str]


@dataclass(frozen=True)
class Result:
    workload: Workload
    size: int
    rounds: dict[str, list[float]]  # each contender's seconds

    def seconds(self) -> float:
        return median(self.rounds[SUBJECT])

    def speed_against(self, label: str) -> float:
        """The machine's speed drifts, so only turns of the same round are compared."""
        pairs = zip(self.rounds[label], self.rounds[SUBJECT], strict=True)
        return median(theirs / ours for theirs, ours in pairs)

    def missed_targets(self) -> dict[str, float]:
        return {
            label: target
            for label, target in self.workload.targets.items()
            if round(self.speed_against(label), 2) < target
        }


@contextmanager
def fresh_database() -> Iterator[Session]:
    with connect("postgres") as admin:
        admin.run(f"DROP DATABASE IF EXISTS {DATABASE} (FORCE); CREATE DATABASE {DATABASE}")
    with connect() as session:
        session.run("CREATE EXTENSION skgen")
        yield session


@contextmanager
def preloading() -> Iterator[None]:
    def restart(change: str) -> None:
        with connect("postgres") as admin:
            admin.run(f"ALTER SYSTEM {change}")
        log = f"--log={Path.home()}/server.log"
        subprocess.run(["pg_ctl", "restart", "--silent", log], check=True)

    restart("SET shared_preload_libraries = skgen")
    try:
        yield
    finally:
        restart("RESET shared_preload_libraries")


def measure(workload: Workload, size: int, rounds: int) -> Result:
    """The contenders take turns, and start each round in rotation."""
    labels = list(workload.contenders)
    times: dict[str, list[float]] = {label: [] for label in labels}
    with preloading() if workload.preloaded else nullcontext(), fresh_database() as session:
        session.run(sized(workload.setup, size))
        session.run("CHECKPOINT")
        enough = time.monotonic() + LEAST_SECONDS
        for number in count():
            if number >= rounds and time.monotonic() > enough:
                break
            first = number % len(labels)
            for label in labels[first:] + labels[:first]:
                times[label].append(workload.contenders[label].seconds(session, size))
    return Result(workload, size, times)


def weigh(footprint: Footprint) -> dict[str, int]:
    with fresh_database() as session:
        session.run(footprint.setup)
        return {label: int(session.run(query)[-1]) for label, query in footprint.queries.items()}
