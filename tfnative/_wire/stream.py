"""What input and output streams share."""

from __future__ import annotations

import operator
import os
import threading
from typing import Any

from tfnative._pointer import Pointer, share

MAX_SIZE = 2**31 - 1  # libprotobuf counts a stream's bytes in an int

_forks = 0


def _count_fork() -> None:
    global _forks
    _forks += 1


os.register_at_fork(after_in_child=_count_fork)


class Turn:
    """Lets one call at a time use a stream, and raises where a plain lock would hang."""

    __slots__ = ("_busy", "_forks", "_lock")

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._busy = False
        self._forks = _forks

    def __enter__(self) -> None:
        while not (self._lock.acquire(False) or self._lock.acquire(timeout=1)):
            if self._forks != _forks:
                raise RuntimeError("another thread was using this stream when the process forked")
        if self._busy:
            self._lock.release()
            raise RuntimeError("a stream cannot be used from inside one of its own calls")
        self._busy, self._forks = True, _forks

    def __exit__(self, *exception: object) -> None:
        self._busy = False
        self._lock.release()


class Stream(Pointer):
    __slots__ = ("_turn",)

    _turn: Turn

    def _alias(self) -> Any:
        return share(Pointer, self)  # a stream's buffer and file belong to this object alone


def checked_count(name: str, count: int) -> int:
    count = operator.index(count)
    if not 0 <= count <= MAX_SIZE:
        raise ValueError(f"{name} must be from 0 to {MAX_SIZE}, not {count}")
    return count


def checked_block_size(block_size: int, default: int) -> int:
    """As in C++, a size that is not positive asks for the default."""
    return checked_count("block_size", block_size) if operator.index(block_size) > 0 else default


def has_bytes(value: Any) -> bool:
    """Whether this is memory and not a file. An mmap is both, and counts as memory."""
    try:
        return isinstance(value, Pointer) or memoryview(value) is not None
    except TypeError:
        return False
