"""Taking turns at a change of several files, which no single rename can make."""

from __future__ import annotations

import _thread
import io
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from tfnative._core.glue import locked
from tfnative._io.drafts import claim, hidden_stem

_POLL_SECONDS = 0.002


class _Turn:
    def __init__(self, target: str, work: Callable[[], None]) -> None:
        self._lock_file, self._work = f"{hidden_stem(target)}.lock", work
        self.is_cancelled = False
        self.errors: list[BaseException] = []
        self.working, self.unfinished = threading.RLock(), threading.Lock()
        self.unfinished.acquire()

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
        try:
            while not self._try():
                time.sleep(_POLL_SECONDS)
        except BaseException as error:
            self.errors.append(error)
        finally:
            self.unfinished.release()


def in_turn(target: str, work: Callable[[], None]) -> None:
    """Call `work` while no other thread or process is doing so for the same target.

    It runs in a thread of its own. Python runs signal handlers only in the main thread, so a
    handler that wants the same turn waits for this one to end, and Ctrl-C cannot cut it short.
    """
    turn = _Turn(target, work)
    try:
        try:
            _thread.start_new_thread(turn.take, ())  # `threading` has locks that a handler may meet
        except RuntimeError:  # Python is shutting down, or has no room for a thread
            turn.take()
        turn.unfinished.acquire()
    finally:
        turn.is_cancelled = True
        with locked(turn.working):
            pass
    if turn.errors:
        raise turn.errors.pop()
