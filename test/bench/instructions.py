"""Instructions for each row or transaction, which a busy machine does not disturb.

The sandbox's server is restarted under callgrind.  Each backend then leaves a profile
when it exits, and each contender's last one is kept for callgrind_annotate.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness import Budget, Pgbench, Session, Statement, connect, fresh_database, sized

PROFILES = Path("results/profiles")

# Only the contender's backends may start and end while instructions are counted.
SETTINGS = ["--autovacuum=off", "--max_parallel_workers=0", "--jit=off", "--fsync=off"]


@dataclass(frozen=True)
class CountingServer:
    pid: int
    output: Path

    def children(self) -> set[str]:
        return set(Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text("ascii").split())

    def run(self, contender: Statement | Pgbench, session: Session, size: int) -> list[Path]:
        """Returns the profiles of the backends that did the work, oldest first."""
        session.run(sized(contender.before, size))
        staying, earlier = self.children(), set(self.output.iterdir())
        if isinstance(contender, Pgbench):
            replace(contender, before="").seconds(session, size)
        else:
            with connect() as own:
                own.run(sized(contender.sql, size))

        # A backend writes its profile after its client has gone.
        while self.children() - staying:
            time.sleep(0.05)
        return sorted(set(self.output.iterdir()) - earlier, key=os.path.getmtime)


@contextmanager
def counting_server() -> Iterator[CountingServer]:
    socket = ["-k", os.environ["PGHOST"], "--listen_addresses="]
    subprocess.run(["pg_ctl", "stop", "--silent"], check=True)
    with tempfile.TemporaryDirectory() as output:
        command = ["valgrind", "--quiet", "--tool=callgrind", "--zero-before=InitPostgres"]
        command += [f"--callgrind-out-file={output}/%p", "postgres", *SETTINGS]
        command += [*socket, "--log_min_messages=panic"]
        with subprocess.Popen(command) as server:
            try:
                while subprocess.run(["pg_isready", "--quiet"], check=False).returncode != 0:
                    if server.poll() is not None:
                        raise RuntimeError("the server did not start under callgrind")
                    time.sleep(0.5)
                yield CountingServer(server.pid, Path(output))
            finally:
                server.send_signal(signal.SIGINT)
    log = f"--log={Path.home()}/server.log"
    subprocess.run(["pg_ctl", "start", "--silent", log, "-o", shlex.join(socket)], check=True)


def total(profiles: list[Path]) -> int:
    texts = (profile.read_text("utf-8", "replace") for profile in profiles)
    return sum(int(re.findall(r"^totals: (\d+)", text, re.MULTILINE)[0]) for text in texts)


def count(budget: Budget) -> dict[str, float]:
    few, many = budget.sizes
    counts = {}
    PROFILES.mkdir(parents=True, exist_ok=True)
    with fresh_database() as session:
        session.run(sized(budget.setup, many))
    with counting_server() as server, connect() as session:
        for label, contender in budget.contenders.items():
            # The first run also fills shared memory and the cache of system relations.
            _, small, large = (server.run(contender, session, n) for n in (few, few, many))
            counts[label] = (total(large) - total(small)) / (many - few)
            shutil.move(large[-1], PROFILES / re.sub(r"\W+", "_", f"{budget.name} {label}"))
    return counts
