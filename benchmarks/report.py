"""Results as a Markdown table and as a chart."""

from __future__ import annotations

from pathlib import Path

from benchmarks.harness import Result

HEADER = (
    "| Work | tfnative | Peer | Ours / peer (spread) | Target | Floor | Peak MiB, ours / peer |\n"
    "|---|--:|---|--:|---|---|--:|"
)
# Resident memory can rise in steps of this size.
_HUGE_PAGE = 2 * 2**20


def _time(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if seconds * scale >= 1:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def _ratio(ratio: float) -> str:
    return f"1/{1 / ratio:,.0f}" if ratio <= 0.1 else f"{ratio:.2f}"


def _peaks(result: Result) -> str:
    peaks = f"{result.our_peak / 2**20:.1f} / {result.peer_peak / 2**20:.1f}"
    if result.peak_at_most is None:
        return peaks
    excess = result.our_peak - result.peak_at_most * result.peer_peak
    verdict = "met" if excess <= 0 else "level" if excess <= _HUGE_PAGE else "**missed**"
    return f"{peaks} (≤ {_ratio(result.peak_at_most)}, {verdict})"


def table_row(result: Result) -> str:
    target = ""
    least, greatest = result.spread
    if result.at_most is not None:
        verdict = (
            "met"
            if greatest <= result.at_most
            else "**missed**"
            if least > result.at_most
            else "level"
        )
        target = f"≤ {_ratio(result.at_most)}, {verdict}"
    cells = [
        result.work,
        _time(result.ours),
        f"{result.peer_name}: {_time(result.peer)}",
        f"{_ratio(result.ratio)} ({_ratio(least)} to {_ratio(greatest)})",
        target,
        f"{result.floor_name}: {_time(result.floor)}" if result.floor else "",
        _peaks(result),
    ]
    return f"| {' | '.join(cells)} |"


def write_chart(results: list[Result], path: Path) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams["svg.fonttype"] = "none"
    shown = [result for result in results if not result.peer_name.startswith("tfnative")][::-1]
    figure = Figure(figsize=(11, 1 + 0.24 * len(shown)), layout="constrained")
    axes = figure.subplots()
    axes.barh(
        [f"{result.work}, beside {result.peer_name}".replace("`", "") for result in shown],
        [1 / result.ratio - 1 for result in shown],
        left=1,
        color=["#2a7ab0" if result.ratio <= 1 else "#d1603d" for result in shown],
    )
    axes.set(xscale="log", xlabel="times faster than the peer (left of the line: slower)")
    axes.set_xlim(left=min(1, *(1 / result.ratio for result in shown)) / 2)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.tick_params(axis="y", labelsize=8)
    axes.margins(y=0.01)
    figure.savefig(path)
