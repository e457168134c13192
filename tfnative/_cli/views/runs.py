"""The runs of a TensorBoard log folder, with a sparkline for each scalar."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING

import numpy as np

import tfnative as tfn
from tfnative._cli.progress import progress
from tfnative._cli.terminal import Summary, table
from tfnative._text.sizes import counted

if TYPE_CHECKING:
    from numpy.typing import NDArray

_WIDTH = 24
_BLOCKS, _ASCII = "▁▂▃▄▅▆▇█", "_.-=+*#@"
_NOT_FINITE = "!"


def _trend(values: NDArray[np.float64]) -> list[float]:
    """The means of equal stretches. Dividing first keeps a sum of huge values finite."""
    stretches = np.array_split(values, min(len(values), _WIDTH))
    with np.errstate(invalid="ignore", over="ignore"):
        return [float((stretch / len(stretch)).sum()) for stretch in stretches]


def sparkline(trend: list[float]) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    levels = _BLOCKS if _BLOCKS.encode(encoding, "ignore").decode(encoding) == _BLOCKS else _ASCII
    halves = [value / 2 for value in trend]  # so that their range is finite
    low = min(filter(math.isfinite, halves), default=0)
    high = max(filter(math.isfinite, halves), default=0)
    if math.isclose(low, high, rel_tol=1e-12):  # a constant's means differ by rounding
        high = math.inf
    return "".join(
        levels[round((half - low) / (high - low) * (len(levels) - 1))]
        if math.isfinite(half)
        else _NOT_FINITE
        for half in halves
    )


def _scalar(series: tfn.records.Scalars) -> Summary:
    return {
        "count": len(series.steps),
        "first_step": int(series.steps[0]),
        "last_step": int(series.steps[-1]),
        "last_value": float(series.values[-1]),
        "trend": _trend(series.values),
    }


def summarize(files_by_run: dict[str, list[str]]) -> Summary:
    """Summarize each run's scalars, with one run's points in memory at a time."""
    runs: Summary = {}
    with progress("reading the runs", lambda: len(runs) / len(files_by_run)):
        for run, files in files_by_run.items():
            found = tfn.records.scalars(files, on_error="skip")
            runs[run] = {tag: _scalar(found[tag]) for tag in sorted(found)}
    return runs


def describe(runs: Summary) -> list[str]:
    rows = [("run", "scalar", "count", "steps", "last value", "trend")]
    for run, scalars in runs.items():
        for index, (tag, one) in enumerate(scalars.items()):
            steps = f"{one['first_step']} to {one['last_step']}"
            figures = f"{one['count']:,}", steps, f"{one['last_value']:.6g}"
            rows.append(("" if index else run, tag, *figures, sparkline(one["trend"])))
        if not scalars:
            rows.append((run, "(none)", "", "", "", ""))
    return [f"Log folder, {counted(len(runs), 'run')}", *table(rows, right={2})]
