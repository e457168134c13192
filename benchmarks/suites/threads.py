"""Threads that share no message."""

from __future__ import annotations

import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.harness import Row
from benchmarks.suites.calls import parse_on_arena
from tfnative._core.install_dirs import build_settings

MESSAGES = 40_000


def bytes_built(program: Path, kind: str, workers: int) -> int:
    printed = subprocess.check_output([program, kind, str(MESSAGES), str(workers)])
    return sum(map(int, printed.split()))


def native_rows(program: Path) -> Iterator[Row]:
    settings = build_settings()
    flags = shlex.split(f"-std=c++17 -O2 -pthread {settings['cflags']} {settings['libs']}")
    subprocess.run(["c++", Path(__file__).with_suffix(".cc"), "-o", program, *flags], check=True)
    yield Row(
        f"Two C++ threads build {MESSAGES:,} `StepStats` of 20 nodes",
        partial(bytes_built, program, "threads", 2),
        "tfnative in two processes",
        partial(bytes_built, program, "processes", 2),
        1 / 0.85,
        floor_name="one thread",
        floor=partial(bytes_built, program, "threads", 1),
    )


def parsed_on(pool: ThreadPoolExecutor, threads: int) -> int:
    def work(count: int) -> int:
        return sum(parse_on_arena() is not None for _ in range(count))

    return sum(pool.map(work, [200 // threads] * threads))


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from native_rows(Path(folder, "threads"))
    with ThreadPoolExecutor(2) as pool:
        yield Row(
            "Parse the graph 200 times, on two Python threads",
            partial(parsed_on, pool, 2),
            "tfnative on one thread",
            partial(parsed_on, pool, 1),
            1 / 1.6,
        )
