"""Time skgen beside its peers.  "make bench" runs this on a throwaway server."""

import argparse
import importlib
import pkgutil
import re
import sys
from pathlib import Path
from types import ModuleType

import workloads
from harness import Budget, Workload, connect, measure
from instructions import check_budgets
from report import TABLE_HEAD, chart, table_row

# No checkpoint or vacuum may fall into one contender's turn.  fsync stays on.
SETTINGS = {"max_wal_size": "20GB", "checkpoint_timeout": "1h", "autovacuum": "off"}


def modules() -> list[ModuleType]:
    """Each has a function workloads(server's major version), and may have budgets()."""
    return [
        importlib.import_module(f"workloads.{module.name}")
        for module in pkgutil.iter_modules(workloads.__path__)
    ]


def all_workloads(version: int) -> list[Workload]:
    return [workload for module in modules() for workload in module.workloads(version)]


def all_budgets() -> list[Budget]:
    return [budget for module in modules() for budget in getattr(module, "budgets", list)()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for workload names")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--instructions", action="store_true", help="count, do not time")
    arguments = parser.parse_args()

    if arguments.instructions:
        budgets = [budget for budget in all_budgets() if re.search(arguments.only, budget.name)]
        sys.exit(0 if check_budgets(budgets) else 1)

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
