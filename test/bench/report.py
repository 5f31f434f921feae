"""Results as a Markdown table and as a chart."""

from html import escape

from harness import SUBJECT, Result

TABLE_HEAD = (
    "| Work | Size | skgen, ns each | Speed against others | Targets |\n"
    "|---|--:|--:|---|---|"
)

ROW_HEIGHT = 22
LABEL_WIDTH = 400
PLOT_WIDTH = 360
LONGEST_BAR = 5


def table_row(result: Result) -> str:
    ratios = ", ".join(
        f"{result.speed_against(label):.2f}x {label}"
        for label in result.seconds
        if label != SUBJECT
    )
    verdicts = ", ".join(
        f"{target:g}x {label}: "
        + ("met" if round(result.speed_against(label), 2) >= target else "**missed**")
        for label, target in result.workload.targets.items()
    )
    each = result.seconds[SUBJECT] / result.size * 1e9
    cells = [result.workload.name, f"{result.size:,}", f"{each:,.0f}", ratios, verdicts]
    return f"| {' | '.join(cells)} |"


def bar(row: int, name: str, speed: float) -> str:
    top = (row + 2) * ROW_HEIGHT
    width = min(speed, LONGEST_BAR) / LONGEST_BAR * PLOT_WIDTH
    colour = "#336791" if speed >= 1 else "#c0703a"
    return (
        f'<text x="{LABEL_WIDTH - 8}" y="{top + 13}" text-anchor="end">{escape(name)}</text>'
        f'<rect x="{LABEL_WIDTH}" y="{top}" width="{width:.0f}" height="16" fill="{colour}"/>'
        f'<text x="{LABEL_WIDTH + width + 6:.0f}" y="{top + 13}">{speed:.2f}x</text>'
    )


def chart(results: list[Result], peer: str) -> str:
    """An SVG of skgen's speed against one peer, at each workload's last size."""
    speeds = {r.workload.name: r.speed_against(peer) for r in results if peer in r.seconds}
    height = (len(speeds) + 3) * ROW_HEIGHT
    level = LABEL_WIDTH + PLOT_WIDTH / LONGEST_BAR
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LABEL_WIDTH + PLOT_WIDTH + 60}"'
        f' height="{height}" font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="12" y="24" font-weight="bold">Speed of skgen as a multiple of {peer}'
        " (the dashed line)</text>",
        *(bar(row, name, speed) for row, (name, speed) in enumerate(speeds.items())),
        f'<path d="M{level} {2 * ROW_HEIGHT - 6}V{height - ROW_HEIGHT}" stroke="black"'
        ' stroke-dasharray="3"/>',
        "</svg>\n",
    ]
    return "\n".join(parts)
