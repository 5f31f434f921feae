"""Copies docs/benchmarks.md to results/ with new figures between its marks."""

import re
import sys
from pathlib import Path

import report
from harness import CORES, Result, Workload

SOURCE = Path("docs/benchmarks.md")
COPY = Path("results/benchmarks.md")

# A row of the leading table names a workload and a peer, and gets their figure.
HEADLINE = re.compile(r"^\| (?P<work>[^|]+) \| (?P<peer>[^|]+) \|[^|]*\|$", re.MULTILINE)


def part(name: str) -> re.Pattern[str]:
    return re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)


def read() -> str:
    """An earlier step of this run may have made the copy already."""
    return (COPY if COPY.exists() else SOURCE).read_text("utf-8")


def write(name: str, lines: list[str]) -> None:
    """Replaces what lies between <!-- name --> and <!-- end -->."""
    # After an empty part, a second match would run on to the end of the next.
    text, found = part(name).subn(lambda _: "\n".join(["", *lines, "", ""]), read(), count=1)
    if not found:
        print(f"{SOURCE} has no mark for {name}", file=sys.stderr)
    COPY.parent.mkdir(exist_ok=True)
    COPY.write_text(text, "utf-8")


def headlines() -> str:
    return str(part("headlines").findall(read())[0].strip())


def check_headlines(workloads: list[Workload]) -> None:
    """A headline whose work was renamed would keep its old figure."""
    known = {(each.name, peer) for each in workloads for peer in each.contenders}
    for work, peer in HEADLINE.findall(headlines())[1:]:
        if (work, peer) not in known:
            print(f"{SOURCE}: nothing measures {work}, beside {peer}", file=sys.stderr)


def write_times(module: str, table: list[list[Result]]) -> None:
    speeds = {
        (largest.workload.name, peer): report.multiple(largest.speed_against(peer))
        for *_, largest in table
        for peer in largest.rounds
    }

    def measured(row: re.Match[str]) -> str:
        pair = row["work"], row["peer"]
        return report.row(*pair, speeds[pair]) if pair in speeds else row[0]

    write(module, [report.TIMES, *map(report.time_row, table)])
    write("headlines", [HEADLINE.sub(measured, headlines())])


def write_machine(version: str, rounds: int) -> None:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text("utf-8"))
    cores = f"{CORES} cores ({names[0]})" if names else f"{CORES} cores"
    write("machine", [f"PostgreSQL {version} on {cores}; the median of {rounds} or more rounds."])
