"""Timing two ways to do the same work, in turns, and the memory that each needs."""

from __future__ import annotations

import ast
import ctypes
import gc
import operator
import re
import statistics
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# A statement runs in the row's `names`, with no call around it: for work that takes nanoseconds.
Work = Callable[[], Any] | str
Setup = Callable[[], Any] | None

_SAMPLE_SECONDS = 0.02


@dataclass
class Row:
    work: str
    ours: Work
    peer_name: str
    peer: Work
    # The target for our time divided by the peer's.
    at_most: float | None = None
    # Given our answer and the peer's.
    agree: Callable[[Any, Any], object] = operator.eq
    floor_name: str = ""
    floor: Work | None = None
    names: dict[str, Any] = field(default_factory=dict)
    rounds: int = 9
    # process_time counts the work of all threads.
    clock: Callable[[], float] = time.perf_counter
    # Our peak memory and the peer's, after the rounds, for work that runs in other processes.
    peaks: Callable[[], tuple[int, int]] | None = None
    # The target for our peak memory divided by the peer's.
    peak_at_most: float | None = None
    # Ours and the peer's. Each runs before every call of its side's work, and is not measured.
    setups: tuple[Setup, Setup] = (None, None)


@dataclass
class Result:
    work: str
    peer_name: str
    floor_name: str
    at_most: float | None
    ours: float
    peer: float
    floor: float | None
    ratios: list[float]
    our_peak: int
    peer_peak: int
    peak_at_most: float | None

    @property
    def ratio(self) -> float:
        return statistics.median(self.ratios)

    @property
    def spread(self) -> tuple[float, float]:
        """The least and greatest ratio, less one round at each end if there are enough."""
        ratios = sorted(self.ratios)
        return (ratios[1], ratios[-2]) if len(ratios) >= 9 else (ratios[0], ratios[-1])


def memory(name: str) -> int:
    """A figure of this process in bytes: VmRSS now, or the peak VmHWM."""
    match = re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())
    assert match is not None
    return int(match[1]) * 1024


def _answer_and_peak(work: Work, names: dict[str, Any], setup: Setup) -> tuple[Any, int]:
    def run() -> Any:
        if not isinstance(work, str):
            return work()
        is_expression = isinstance(ast.parse(work).body[0], ast.Expr)
        return eval(work, names) if is_expression else exec(work, names)

    setup = setup or (lambda: None)
    setup()
    run()  # first use loads code and classes
    setup()
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM
    before = memory("VmRSS")
    answer = run()
    return answer, max(memory("VmHWM") - before, 0)


def _sampler(work: Work, row: Row, setup: Setup) -> Callable[[], float]:
    timer = timeit.Timer(work, setup or "pass", row.clock, row.names)

    def seconds(calls: int) -> float:
        # A timer runs its setup once for all of its calls.
        return sum(timer.repeat(calls, 1)) if setup else timer.timeit(calls)

    calls = 1
    while seconds(calls) < _SAMPLE_SECONDS:
        calls *= 3
    return lambda: seconds(calls) / calls


def measure(row: Row) -> Result:
    our_answer, our_peak = _answer_and_peak(row.ours, row.names, row.setups[0])
    peer_answer, peer_peak = _answer_and_peak(row.peer, row.names, row.setups[1])
    if not row.agree(our_answer, peer_answer):
        raise AssertionError(f"{row.work}: tfnative and {row.peer_name} give different answers")
    del our_answer, peer_answer
    sides = zip((row.ours, row.peer, row.floor), (*row.setups, None), strict=True)
    samplers = [_sampler(work, row, setup) for work, setup in sides if work]
    rounds = [[sample() for sample in samplers] for _ in range(row.rounds)]
    ours, peer, *floor = map(statistics.median, zip(*rounds, strict=True))
    if row.peaks:
        our_peak, peer_peak = row.peaks()
    return Result(
        work=row.work,
        peer_name=row.peer_name,
        floor_name=row.floor_name,
        at_most=row.at_most,
        ours=ours,
        peer=peer,
        floor=floor[0] if floor else None,
        ratios=[times[0] / times[1] for times in rounds],
        our_peak=our_peak,
        peer_peak=peer_peak,
        peak_at_most=row.peak_at_most,
    )
