"""Imports that happen on first use. A fork waits for them, or its child would wait for ever."""

import importlib
import os
import threading
from types import ModuleType

from tfnative._core.glue import locked

_importing = threading.RLock()
os.register_at_fork(
    before=_importing.acquire, after_in_parent=_importing.release, after_in_child=_importing.release
)


def import_late(name: str) -> ModuleType:
    with locked(_importing):
        return importlib.import_module(name)
