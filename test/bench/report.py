"""Results as rows of Markdown tables."""

from harness import SUBJECT, Result

TIMES = "| Work | Sizes | skgen's time | Speed against others |\n|---|--:|--:|---|"
SIZES = "| What | skgen | Size against others |\n|---|--:|---|"
INSTRUCTIONS = "| Work | skgen | Others |\n|---|--:|---|"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def multiple(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:,.0f}x"


def duration(seconds: float) -> str:
    for unit, length in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds * 1e9:.{0 if seconds >= 1e-8 else 1}f} ns"


def time_taken(results: list[Result]) -> str:
    if results[0].workload.whole:
        return " / ".join(duration(result.seconds()) for result in results)
    times = (duration(result.seconds() / result.size) for result in results)
    return " / ".join(times) + " each"


def time_row(results: list[Result]) -> str:
    """One workload, with a figure for each of its sizes."""
    speeds = (
        " / ".join(multiple(result.speed_against(peer)) for result in results) + f" {peer}"
        for peer in results[0].rounds
        if peer != SUBJECT
    )
    return row(
        results[0].workload.name,
        " / ".join(f"{result.size:,}" for result in results),
        time_taken(results),
        ", ".join(speeds),
    )


def misses(result: Result) -> list[str]:
    return [
        f"- {result.workload.name}, {result.size:,}: "
        f"{multiple(result.speed_against(peer))} {peer}, for a target of {target:g}x"
        for peer, target in result.missed_targets().items()
    ]


def size_row(name: str, sizes: dict[str, int]) -> str:
    ours = sizes[SUBJECT]
    ratios = (f"{multiple(ours / size)} {peer}" for peer, size in sizes.items() if peer != SUBJECT)
    return row(name, f"{ours / 2**20:.1f} MB", ", ".join(ratios))


def instruction_row(name: str, counts: dict[str, float]) -> str:
    others = (f"{count:,.0f} {peer}" for peer, count in counts.items() if peer != SUBJECT)
    return row(name, f"{counts[SUBJECT]:,.0f}", ", ".join(others))
