"""Time skgen beside its peers.  "make bench" runs this on a throwaway server.

A run of whole modules also leaves the manual's page, with their figures, in results/.
"""

import argparse
import importlib
import pkgutil
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import page
import report
import workloads
from harness import SUBJECT, Result, connect, measure, weigh
from instructions import PROFILES, count

# No checkpoint or vacuum may fall into one contender's turn.  fsync stays on.
SETTINGS = {"max_wal_size": "20GB", "checkpoint_timeout": "1h", "autovacuum": "off"}


def modules() -> dict[str, ModuleType]:
    """Each may have workloads(server's major version), budgets() and footprints()."""
    return {
        module.name: importlib.import_module(f"workloads.{module.name}")
        for module in pkgutil.iter_modules(workloads.__path__)
    }


def declared(function: str, only: str, *arguments: int) -> Iterator[tuple[str, Any]]:
    """What that function yields: in the module that "only" names, or else with a matching name."""
    for name, module in modules().items():
        if only in modules() and only != name or not hasattr(module, function):
            continue
        for item in getattr(module, function)(*arguments):
            if only == name or re.search(only, item.name):
                yield name, item


def prepare_server() -> str:
    """Returns its version."""
    with connect("postgres") as admin:
        for name, value in SETTINGS.items():
            admin.run(f"ALTER SYSTEM SET {name} = '{value}'")
        admin.run("SELECT pg_reload_conf()")
        return admin.run("SHOW server_version")[0].split()[0]


def time_workloads(only: str, rounds: int) -> bool:
    """A missed target is reported, but is no failure: timings depend on the machine."""
    version = prepare_server()
    tables: dict[str, list[list[Result]]] = {}
    spent: dict[str, float] = defaultdict(float)
    missed, broken = [], []

    chosen = list(declared("workloads", only, int(re.split(r"\D", version)[0])))
    if not only:
        page.check_headlines([workload for _, workload in chosen])

    print(f"PostgreSQL {version}, median of {rounds} or more\n\n{report.TIMES}")
    for module, workload in chosen:
        started = time.monotonic()
        try:
            runs = [measure(workload, size, rounds) for size in workload.sizes]
        except (RuntimeError, OSError, subprocess.CalledProcessError) as error:
            broken.append(f"- {workload.name}: {error}")
        else:
            tables.setdefault(module, []).append(runs)
            missed += [line for run in runs for line in report.misses(run)]
            print(report.time_row(runs), flush=True)
            if only in ("", module):
                page.write_times(module, tables[module])
        spent[module] += time.monotonic() - started

    weigh_footprints(only)
    if not only:
        page.write_machine(version, rounds)

    print(f"\nTargets missed: {len(missed)}", *missed, sep="\n")
    if missed:
        print(f"--instructions leaves the hot paths' profiles in {PROFILES}.")
    if broken:
        print("\nCould not run:", *broken, sep="\n")
    print("\nSeconds spent:", ", ".join(f"{name} {each:.0f}" for name, each in spent.items()))
    return not broken


def weigh_footprints(only: str) -> None:
    tables: dict[str, list[str]] = {}
    for module, footprint in declared("footprints", only):
        row = report.size_row(footprint.name, weigh(footprint))
        tables.setdefault(module, [report.SIZES]).append(row)

    for module, table in tables.items():
        print("", *table, sep="\n")
        if only in ("", module):
            page.write(f"{module} sizes", table)


def count_instructions(only: str) -> bool:
    rows, exceeded = [], []

    print(report.INSTRUCTIONS)
    for _, budget in declared("budgets", only):
        counts = count(budget)
        rows.append(report.instruction_row(budget.name, counts))
        print(rows[-1], flush=True)
        added = counts[SUBJECT] - counts[budget.above]
        if added > budget.most:
            excess = f"{added:,.0f} above {budget.above}, for a budget of {budget.most:,}"
            exceeded.append(f"- {budget.name}: {excess}")

    print(f"\nBudgets exceeded: {len(exceeded)}", *exceeded, sep="\n")
    if not only:
        page.write("instructions", [report.INSTRUCTIONS, *rows])
    return not exceeded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a module, or a pattern for names")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--instructions", action="store_true", help="count, do not time")
    arguments = parser.parse_args()

    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.instructions:
        succeeded = count_instructions(arguments.only)
    else:
        succeeded = time_workloads(arguments.only, arguments.rounds)
    sys.exit(0 if succeeded else 1)


main()
