"""A status line on the terminal, for work that turns out to be long."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tfnative._cli.terminal import printable
from tfnative._core.progress import Progress

DELAY = 0.5
_INTERVAL = 0.2
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def progress(
    label: str, fraction: Callable[[], float] | None = None, *, shown: bool = True
) -> Iterator[Progress]:
    """Show the seconds so far, and a percentage, while the block runs.

    The percentage is what `fraction` gives, or else the last that was reported to the function
    which this yields. A thread draws it, because native calls do not return to Python.
    """
    reported: deque[float] = deque(maxlen=1)
    stream = sys.stderr
    if not (shown and stream and stream.isatty()) or os.environ.get("TERM") == "dumb":
        yield reported.append
        return
    done = threading.Event()
    start = time.monotonic()

    def draw() -> None:
        if done.wait(DELAY):
            return
        while not done.is_set():
            done_so_far = fraction() if fraction else reported[0] if reported else None
            percent = "" if done_so_far is None else f" {done_so_far:.0%}"
            line = f"{printable(label)}{percent} ({time.monotonic() - start:.0f} s)"
            # A line that wraps cannot be erased.
            width = os.get_terminal_size(stream.fileno()).columns or 80
            print(_ERASE_LINE + line[1 - width :], end="", file=stream, flush=True)
            done.wait(_INTERVAL)
        print(_ERASE_LINE, end="", file=stream, flush=True)

    drawer = threading.Thread(target=draw, daemon=True)
    drawer.start()
    try:
        yield reported.append
    finally:
        done.set()
        drawer.join()
