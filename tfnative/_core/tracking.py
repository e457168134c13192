"""Callbacks that see each new Owner. The glue's one hook is unset while there are none."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable

from tfnative._core import Owner, glue

Tracker = Callable[[Owner], None]

_trackers: tuple[Tracker, ...] = ()
# Reentrant, because a finalizer may close a PointerScope in the middle of a change.
_changing = threading.RLock()


def _tell_all(owner: Owner) -> None:
    for tracker in _trackers:
        tracker(owner)


def add_tracker(tracker: Tracker) -> None:
    """Call `tracker` with each new Owner, on the thread that made it, until it is removed."""
    global _trackers
    with _changing:
        _trackers += (tracker,)
        glue.set_tracker(_tell_all)


def remove_tracker(tracker: Tracker) -> None:
    """Undo one `add_tracker`. Raises ValueError if there was none."""
    global _trackers
    with _changing:
        index = _trackers.index(tracker)
        _trackers = _trackers[:index] + _trackers[index + 1 :]
        glue.set_tracker(_tell_all if _trackers else None)


os.register_at_fork(
    before=_changing.acquire, after_in_parent=_changing.release, after_in_child=_changing.release
)
