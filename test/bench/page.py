"""Copies docs/benchmarks.md to results/ with new figures between its marks."""

import re
import sys
from pathlib import Path

import report
from harness import CORES, Result

# The figures that a user decides by: a workload, at its larger size, and one peer.
HEADLINES = [
    ("skgen_next in bulk", "CACHE 1000"),
    ("One key a transaction, 32 clients", "bigserial"),
    ("First draw on a new connection", "bigserial"),
    ("Hash join, keys of 512 partitions", "bigserial"),
]


def processor() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text("utf-8"))
    return str(names[0]) if names else "an unnamed processor"


def write(parts: dict[str, str]) -> None:
    """Each part replaces what lies between <!-- its name --> and <!-- end -->."""
    text = Path("docs/benchmarks.md").read_text("utf-8")
    for name, part in parts.items():
        before, mark, rest = text.partition(f"<!-- {name} -->\n")
        if mark:
            text = f"{before}{mark}\n{part}\n\n{rest[rest.index('<!-- end -->'):]}"
        else:
            print(f"docs/benchmarks.md has no mark for {name}", file=sys.stderr)
    Path("results").mkdir(exist_ok=True)
    Path("results/benchmarks.md").write_text(text, "utf-8")
    print("To publish these figures: cp results/benchmarks.* docs/")


def write_times(
    version: str, rounds: int, results: dict[str, list[list[Result]]], sizes: list[str]
) -> None:
    largest = {runs[-1].workload.name: runs[-1] for each in results.values() for runs in each}
    rows, speeds = ["| Work | Beside | Speed |\n|---|---|--:|"], {}
    for name, peer in HEADLINES:
        if name in largest and peer in largest[name].seconds:
            speed = speeds[f"{name}, beside {peer}"] = largest[name].speed_against(peer)
            rows.append(report.row(name, peer, report.multiple(speed)))
        else:
            print(f"no figure for the headline {name}, beside {peer}", file=sys.stderr)

    parts = {
        module: "\n".join([report.TIMES, *map(report.time_row, each)])
        for module, each in results.items()
    }
    parts["headlines"] = "\n".join(rows)
    parts["sizes"] = "\n".join([report.SIZES, *sizes])
    parts["machine"] = (
        f"Measured on PostgreSQL {version}, with {CORES} cores of {processor()}, "
        f"as the best of {rounds} rounds."
    )
    write(parts)
    Path("results/benchmarks.svg").write_text(report.chart(speeds), "utf-8")
