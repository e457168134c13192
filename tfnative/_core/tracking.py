"""Callbacks that see each new Owner. The glue's one hook is unset while there are none."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable

from tfnative._core import Owner, glue
from tfnative._core.glue import locked

Tracker = Callable[[Owner], None]

_trackers: tuple[Tracker, ...] = ()
# Reentrant, because a finalizer may close a PointerScope in the middle of a change.
_changing = threading.RLock()


def _tell_all(owner: Owner) -> None:
    for tracker in _trackers:
        tracker(owner)


def set_tracking(tracker: Tracker, wanted: bool) -> None:
    """Say whether to call `tracker` with each new Owner, on the thread that made it."""
    global _trackers
    with locked(_changing):
        _trackers = tuple(other for other in _trackers if other != tracker) + (tracker,) * wanted
        glue.set_tracker(_tell_all if _trackers else None)


os.register_at_fork(
    before=_changing.acquire, after_in_parent=_changing.release, after_in_child=_changing.release
)
