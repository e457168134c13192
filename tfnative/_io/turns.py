"""Taking turns at a change of several files, which no single rename can make."""

from __future__ import annotations

import io
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from tfnative._core.aside import Aside
from tfnative._core.glue import locked
from tfnative._io.drafts import claim, hidden_stem

_POLL_SECONDS = 0.002


class _Turn:
    def __init__(self, target: str, work: Callable[[], None]) -> None:
        self._lock_file, self._work = f"{hidden_stem(target)}.lock", work
        self.is_cancelled = False
        self.working = threading.RLock()

    def _try(self) -> bool:
        with locked(self.working):
            if self.is_cancelled:
                return True
            with io.FileIO(self._lock_file, "a") as file:
                if not claim(self._lock_file, file, without_locks=True):
                    return False
                try:
                    self._work()
                finally:
                    with suppress(OSError):
                        os.unlink(self._lock_file)
        return True

    def take(self) -> None:
        while not self._try():
            time.sleep(_POLL_SECONDS)


def in_turn(target: str, work: Callable[[], None]) -> None:
    """Call `work` while no other thread or process is doing so for the same target.

    It runs in a thread of its own. Python runs signal handlers only in the main thread, so a
    handler that wants the same turn waits for this one to end, and Ctrl-C cannot cut it short.
    """
    turn = _Turn(target, work)
    try:
        Aside(turn.take).finish()
    finally:
        turn.is_cancelled = True
        with locked(turn.working):
            pass
