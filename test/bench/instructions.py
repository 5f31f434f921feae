"""Instructions per key, counted by callgrind, which a busy machine does not disturb."""

import re
import subprocess
import tempfile
from pathlib import Path

from workloads.drawing import SETUP, bulk_select, keyed_by

FEW = 100_000
MANY = 300_000

# What skgen may add to each row of the same statement with no key.
BUDGETS = {
    "skgen_next('k', 0)": 80,
    "skgen_next('k', g & 511)": 330,
    "skgen_next('four')": 130,
}


def single_user(data: Path, sql: str, wrapper: list[str]) -> str:
    command = [*wrapper, "postgres", "--single", "-D", str(data)]
    command += ["-c", "exit_on_error=on", "-c", "jit=off", "postgres"]
    return subprocess.run(
        command, input=" ".join(sql.split()), text=True, capture_output=True, check=True
    ).stderr


def per_row(data: Path, call: str) -> float:
    """The difference between two sizes leaves out starting the server."""
    callgrind = ["valgrind", "--tool=callgrind", f"--callgrind-out-file={data}/callgrind"]
    totals = []
    for size in (FEW, MANY):
        log = single_user(data, bulk_select(call).replace("{n}", str(size)), callgrind)
        totals.append(int(re.findall(r"Collected : (\d+)", log)[0]))
    return (totals[1] - totals[0]) / (MANY - FEW)


def print_counts() -> None:
    print("| Call | Instructions a row | Above no key | Budget |\n|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as directory:
        data = Path(directory) / "data"
        subprocess.run(["initdb", "--no-sync", data], capture_output=True, check=True)
        single_user(data, f"CREATE EXTENSION skgen; {SETUP}", [])

        floor = per_row(data, keyed_by()["no key"])
        for call in [*BUDGETS, keyed_by()["CACHE 1000"], keyed_by()["plain"]]:
            count = per_row(data, call)
            verdict = ""
            if call in BUDGETS:
                met = count - floor <= BUDGETS[call]
                verdict = f"{BUDGETS[call]}: {'met' if met else '**missed**'}"
            print(f"| `{call}` | {count:.0f} | {count - floor:.0f} | {verdict} |", flush=True)
