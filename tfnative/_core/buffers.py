"""When the library may point into a Python buffer, and when it gets a copy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import Buffer, lib

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

# SourceMode in native/python/binding.h
COPY, FROZEN, MUTABLE = range(3)


def origin_of(data: Any) -> Any:
    """The object that owns the memory behind an array or a memoryview."""
    while True:
        if isinstance(data, memoryview) and data.obj is not None:
            data = data.obj
        elif isinstance(data, np.ndarray) and data.base is not None:
            data = data.base
        else:
            return data


def alias_mode(data: object) -> int:
    """How to hold memory that the caller has asked us to alias."""
    origin = origin_of(data)
    if isinstance(origin, Buffer):
        # A pinning view keeps its message alive, so an alias of it could close a cycle.
        return COPY if origin._pins else MUTABLE
    if isinstance(origin, np.ndarray):  # its owner can always make it writable again
        return MUTABLE
    try:
        return FROZEN if memoryview(origin).readonly else MUTABLE
    except TypeError:
        return MUTABLE


def bytes_view(data: BytesLike) -> memoryview:
    try:
        return memoryview(data)
    except TypeError:
        raise TypeError(f"expected bytes or another buffer, not {type(data).__name__}") from None


def wire_source(data: BytesLike, alias: bool | None = None) -> tuple[BytesLike, int]:
    """The buffer to parse, and the mode to hold it in."""
    if type(data) is bytes:
        return data, COPY if alias is False else FROZEN
    view = bytes_view(data)
    if view.nbytes >= 2**31 and view.c_contiguous:
        return view, COPY  # to be refused unread
    if view.c_contiguous:
        if type(origin_of(view)) is bytes:
            return view, COPY if alias is False else FROZEN
        if alias and (mode := alias_mode(view)) != COPY:
            return view, mode
    # The parser must not read bytes that another thread can change.
    lib.tfn_private_count_copy(view.nbytes)
    return view.tobytes(), FROZEN
