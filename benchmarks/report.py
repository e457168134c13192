"""Results as rows of a Markdown table: in full for the terminal, and in short for the manual."""

from __future__ import annotations

import re

from benchmarks.harness import Result

HEADER = (
    "| Work | tfnative | Peer | Ours / peer (spread) | Target | Floor | Peak MiB, ours / peer |\n"
    "|---|--:|---|--:|---|---|--:|"
)
PUBLISHED_HEADER = (
    "| Work | tfnative | Peer | Ours / peer (spread) | Peak MiB, ours / peer |\n"
    "|---|--:|---|--:|--:|"
)
# A peer whose name starts with one of these is tfnative itself.
_OUR_OWN_NAMES = ("tfnative", "`batches`")
# Resident memory can rise in steps of this size.
_HUGE_PAGE = 2 * 2**20


def _time(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if seconds * scale >= 1:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def _ratio(ratio: float) -> str:
    return f"1/{1 / ratio:,.0f}" if ratio <= 0.1 else f"{ratio:.2f}"


def _comparison(result: Result) -> list[str]:
    least, greatest = result.spread
    return [
        _time(result.ours),
        f"{result.peer_name}: {_time(result.peer)}",
        f"{_ratio(result.ratio)} ({_ratio(least)} to {_ratio(greatest)})",
    ]


def _peaks(result: Result) -> str:
    return f"{result.our_peak / 2**20:.1f} / {result.peer_peak / 2**20:.1f}"


def _time_verdict(result: Result) -> str:
    if result.at_most is None:
        return ""
    least, greatest = result.spread
    verdict = (
        "met" if greatest <= result.at_most else "**missed**" if least > result.at_most else "level"
    )
    return f"≤ {_ratio(result.at_most)}, {verdict}"


def _peak_verdict(result: Result) -> str:
    if result.peak_at_most is None:
        return ""
    excess = result.our_peak - result.peak_at_most * result.peer_peak
    verdict = "met" if excess <= 0 else "level" if excess <= _HUGE_PAGE else "**missed**"
    return f" (≤ {_ratio(result.peak_at_most)}, {verdict})"


def table_row(result: Result) -> str:
    """A row under `HEADER`, with the result's targets and its floor."""
    cells = [
        result.work,
        *_comparison(result),
        _time_verdict(result),
        f"{result.floor_name}: {_time(result.floor)}" if result.floor else "",
        _peaks(result) + _peak_verdict(result),
    ]
    return f"| {' | '.join(cells)} |"


def published_rows(results: list[Result]) -> list[str]:
    """A row under `PUBLISHED_HEADER` for each result whose peer is not tfnative itself."""
    rows = []
    for result in results:
        if not result.peer_name.startswith(_OUR_OWN_NAMES):
            work = re.sub(r" \(target: .*\)$", "", result.work)
            rows.append(f"| {' | '.join([work, *_comparison(result), _peaks(result)])} |")
    return rows


def read_published_row(row: str) -> tuple[str, str, float]:
    """The work, the peer's name and the ratio that a published row shows."""
    work, _, peer, ratios, _ = row.strip("| ").split(" | ")
    ratio = ratios.split()[0].replace(",", "")
    value = 1 / float(ratio[2:]) if ratio.startswith("1/") else float(ratio)
    return work, peer.rpartition(": ")[0], value
