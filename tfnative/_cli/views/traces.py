"""The profiler's traces."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

import tfnative as tfn
from tfnative._cli.terminal import Summary, table
from tfnative._text.sizes import counted

_MOST_EVENTS = 5


def _summarize_plane(plane: Any) -> Summary:
    ids, durations = (
        np.asarray(tfn.column(plane, f"lines.events.{name}")).tolist()
        for name in ("metadata_id", "duration_ps")
    )
    totals: Counter[int] = Counter()
    for kind, duration in zip(ids, durations, strict=True):
        totals[kind] += duration
    kinds = plane.event_metadata()
    longest = [
        {"name": kinds[kind].name() if kind in kinds else str(kind), "micros": total / 1e6}
        for kind, total in totals.most_common(_MOST_EVENTS)
    ]
    return {
        "name": plane.name(),
        "lines": plane.lines_size(),
        "events": len(ids),
        "longest": longest,
    }


def summarize(trace: Any) -> Summary:
    planes = list(map(_summarize_plane, trace.planes()))
    return {"hosts": list(trace.hostnames()), "errors": list(trace.errors()), "planes": planes}


def describe(trace: Summary) -> list[str]:
    lines = [f"Hosts: {', '.join(trace['hosts'])}"] if trace["hosts"] else []
    lines += [f"Error: {error}" for error in trace["errors"]]
    for plane in trace["planes"]:
        events = f"{counted(plane['events'], 'event')} on {counted(plane['lines'], 'line')}"
        lines.append(f"{plane['name']}: {events}")
        rows = [(f"{event['micros']:,.1f} us", event["name"][:100]) for event in plane["longest"]]
        lines += table(rows, right=[0])
    return lines
