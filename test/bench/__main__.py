"""Time skgen beside its peers.  "make bench" runs this on a throwaway server."""

import argparse
import importlib
import pkgutil
import re
from pathlib import Path

import workloads
from harness import Workload, connect, measure
from instructions import print_counts
from report import TABLE_HEAD, chart, table_row

# No checkpoint or vacuum may fall into one contender's turn.  fsync stays on.
SETTINGS = {"max_wal_size": "20GB", "checkpoint_timeout": "1h", "autovacuum": "off"}


def all_workloads(version: int) -> list[Workload]:
    """Each module in workloads/ has a function workloads(server's major version)."""
    return [
        workload
        for module in pkgutil.iter_modules(workloads.__path__)
        for workload in importlib.import_module(f"workloads.{module.name}").workloads(version)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for workload names")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--instructions", action="store_true", help="count, do not time")
    arguments = parser.parse_args()

    if arguments.instructions:
        print_counts()
        return

    with connect("postgres") as admin:
        for name, value in SETTINGS.items():
            admin.run(f"ALTER SYSTEM SET {name} = '{value}'")
        admin.run("SELECT pg_reload_conf()")
        version = int(admin.run("SHOW server_version_num")[0]) // 10000

    print(f"PostgreSQL {version}, best of {arguments.rounds}\n\n{TABLE_HEAD}")
    results = []
    for workload in all_workloads(version):
        if re.search(arguments.only, workload.name):
            for size in workload.sizes:
                results.append(measure(workload, size, arguments.rounds))
                print(table_row(results[-1]), flush=True)

    Path("results").mkdir(exist_ok=True)
    Path("results/benchmarks.svg").write_text(chart(results, "CACHE 1000"), encoding="utf-8")


main()
