"""What input and output streams share."""

from __future__ import annotations

import operator
from typing import Any

from tfnative._core.glue import StreamLock
from tfnative._pointer import Pointer, share

MAX_SIZE = 2**31 - 1  # libprotobuf counts a stream's bytes in an int


class WireStream(Pointer):
    """The base class of the input and output streams."""

    __slots__ = ("_lock",)

    _lock: StreamLock

    def _alias(self) -> Any:
        return share(Pointer, self)  # a stream's buffer and file belong to this object alone


def checked_count(name: str, count: int) -> int:
    count = operator.index(count)
    if not 0 <= count <= MAX_SIZE:
        raise ValueError(f"{name} must be from 0 to {MAX_SIZE}, not {count}")
    return count


def checked_block_size(block_size: int, default: int) -> int:
    """Give the block size to use. As in C++, one that is not positive asks for the default."""
    return checked_count("block_size", block_size) if operator.index(block_size) > 0 else default


def has_bytes(value: Any) -> bool:
    """Whether this is memory and not a file. An mmap is both, and counts as memory."""
    try:
        return isinstance(value, Pointer) or memoryview(value) is not None
    except TypeError:
        return False
