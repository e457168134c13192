"""The bytes that a call may read or write, given a buffer or a pointer."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, TypeAlias

from tfnative._core.buffers import bytes_view
from tfnative._core.numbers import in_range
from tfnative._errors import ReadOnlyError
from tfnative._pointer.memory import MemoryMethods

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

    Memory: TypeAlias = "BytesLike | MemoryMethods"


def flat(view: memoryview) -> memoryview:
    """A contiguous buffer as a row of bytes."""
    if not view.c_contiguous:
        raise TypeError("the buffer must be contiguous")
    if view.nbytes:
        return view.cast("B")
    return memoryview(b"" if view.readonly else bytearray())


def _first(view: memoryview, size: int) -> memoryview:
    if not 0 <= operator.index(size) <= view.nbytes:
        raise ValueError(f"size {size} is out of range for a buffer of {view.nbytes} bytes")
    return flat(view if view.c_contiguous else memoryview(view.tobytes()))[:size]


def readable(data: Memory, size: int | None = None) -> memoryview:
    """The first `size` bytes. With no size, all of a buffer, or a raw pointer's up to its limit."""
    if isinstance(data, MemoryMethods) and data._is_raw:
        view = data._bytes_to_limit() if size is None else data._bytes_to_capacity()
    else:
        view = bytes_view(data)  # type: ignore[arg-type]
    return view if size is None else _first(view, size)


def readable_string(data: Memory | str, size: int | None = None) -> memoryview:
    """Give what `readable` gives. A str stands for its UTF-8 bytes, as in JavaCPP."""
    return readable(data.encode() if isinstance(data, str) else data, size)


def refuse_str_as_output(output: object) -> None:
    if isinstance(output, str):
        raise TypeError("a str cannot be filled: pass a bytearray or a BytePointer as the output")


def writable(data: Memory, size: int | None = None) -> memoryview:
    """What `readable` gives, but for writing, and as a row of bytes."""
    if isinstance(data, MemoryMethods):
        view = data._writable_bytes(
            data._limit_ahead() if size is None else data._bounds().capacity
        )
    else:
        refuse_str_as_output(data)
        view = bytes_view(data)
        if view.readonly or not view.c_contiguous:
            raise ReadOnlyError("the output buffer must be writable and contiguous")
    return flat(view) if size is None else _first(view, size)


def leading(data: Memory, size: int, *, write: bool = False) -> memoryview:
    """The first `size` bytes as `memcpy` sees them: a pointer's limit does not count."""
    if isinstance(data, MemoryMethods):
        view = (data._writable_bytes if write else data._bytes)(data._bounds().capacity)
    else:
        view = writable(data) if write else flat(readable(data))
    return view[: in_range("size", size, 0, len(view))]
