"""Reading from files that may give less than they are asked for, or nothing yet."""

from __future__ import annotations

import errno
from typing import Protocol, runtime_checkable

_LEAST_READ, _MOST_READ = 1 << 20, 1 << 26


@runtime_checkable
class Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


def checked_bytes(data: object) -> bytes:
    """Give the result of a file's `read` as bytes, or raise if it is text or None."""
    if data is None:
        raise BlockingIOError(errno.EAGAIN, "the file is non-blocking, and has no bytes ready")
    if not isinstance(data, bytes | bytearray | memoryview):
        kind = type(data).__name__
        raise TypeError(f'the file must give bytes, not {kind}: open it in binary mode, with "rb"')
    return bytes(data)


def next_size(wanted: int, found: int) -> int:
    """Give how many bytes to ask for. A length may lie, so memory grows only as bytes arrive."""
    return min(wanted - found, max(_LEAST_READ, found), _MOST_READ)


def read_up_to(file: Readable, size: int, start: bytes = b"") -> bytes:
    """Give `start` and the file's next bytes, until there are `size` in all or the file ends."""
    parts, found = [start] if start else [], len(start)
    while found < size and (part := checked_bytes(file.read(next_size(size, found)))):
        parts.append(part)
        found += len(part)
    return b"".join(parts)
