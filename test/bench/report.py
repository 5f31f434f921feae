"""Results as rows of Markdown tables and as a chart."""

import math
from html import escape

from harness import SUBJECT, Result

TIMES = "| Work | Sizes | skgen, each | Speed against others |\n|---|--:|--:|---|"
SIZES = "| What | skgen | Size against others |\n|---|--:|---|"
INSTRUCTIONS = "| Work | skgen | Others |\n|---|--:|---|"

ROW_HEIGHT = 22
LABEL_WIDTH = 560
DOUBLING_WIDTH = 60


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def multiple(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:,.0f}x"


def duration(seconds: float) -> str:
    for unit, length in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds * 1e9:.{0 if seconds >= 1e-8 else 1}f} ns"


def time_row(results: list[Result]) -> str:
    """One workload, with a figure for each of its sizes."""
    speeds = (
        " / ".join(multiple(result.speed_against(peer)) for result in results) + f" {peer}"
        for peer in results[0].seconds
        if peer != SUBJECT
    )
    return row(
        results[0].workload.name,
        " / ".join(f"{result.size:,}" for result in results),
        " / ".join(duration(result.seconds[SUBJECT] / result.size) for result in results),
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


def bar(place: int, name: str, speed: float, level: float) -> str:
    top = (place + 2) * ROW_HEIGHT
    end = level + math.log2(speed) * DOUBLING_WIDTH
    colour = "#336791" if speed >= 1 else "#c0703a"
    return (
        f'<text x="{LABEL_WIDTH - 8}" y="{top + 13}" text-anchor="end">{escape(name)}</text>'
        f'<rect x="{min(level, end):.0f}" y="{top}" width="{abs(end - level):.0f}" height="16"'
        f' fill="{colour}"/>'
        f'<text x="{max(level, end) + 6:.0f}" y="{top + 13}">{multiple(speed)}</text>'
    )


def chart(speeds: dict[str, float]) -> str:
    """An SVG on a logarithmic scale, so that half as fast looks as far off as twice."""
    level = LABEL_WIDTH - math.log2(min(1, *speeds.values())) * DOUBLING_WIDTH
    width = level + math.log2(max(1, *speeds.values())) * DOUBLING_WIDTH + 60
    height = (len(speeds) + 3) * ROW_HEIGHT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}"'
        f' height="{height}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="12" y="24" font-weight="bold">Speed of skgen as a multiple of the usual way'
        " (logarithmic scale)</text>",
        *(bar(place, name, speed, level) for place, (name, speed) in enumerate(speeds.items())),
        f'<path d="M{level:.0f} {2 * ROW_HEIGHT - 6}V{height - ROW_HEIGHT}" stroke="black"/>',
        "</svg>\n",
    ]
    return "\n".join(parts)
