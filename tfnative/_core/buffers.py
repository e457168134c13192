"""When the library may point into a Python buffer, and when it gets a copy."""

from __future__ import annotations

import mmap
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import Buffer, glue
from tfnative._core.describe_value import kind_of

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer as BytesLike

# SourceMode in native/python/binding.h. COPIED is FROZEN for bytes that we have just copied, and
# ALIASED for those that the caller has asked to share, however small a payload is.
COPY, FROZEN, MUTABLE, COPIED, ALIASED = range(5)
_FOR_BYTES = {None: FROZEN, False: COPY, True: ALIASED}
# Ray's object store hands these out, and an object in it never changes.
_SEALED = {("ray._raylet", "SubBuffer"), ("ray._raylet", "Buffer")}


def _viewed_by(data: Any) -> Any:
    if isinstance(data, memoryview):
        return data.obj
    if isinstance(data, np.ndarray):
        return data.base
    return data._whole if isinstance(data, glue.Window) else None


def _owners(data: Any) -> Iterator[Any]:
    """An array or a view, and each object behind it, down to the one that owns the memory."""
    while data is not None:
        yield data
        data = _viewed_by(data)


def origin_of(data: Any) -> Any:
    return [*_owners(data)][-1]


def _is_read_only(view: Any) -> bool:
    return not view.flags.writeable if isinstance(view, np.ndarray) else memoryview(view).readonly


def _is_frozen(data: Any, kinds: tuple[type[bytes | mmap.mmap], ...]) -> bool:
    """Whether nothing can write to it. NumPy unpickles a writable array over a bytes object."""
    *views, origin = _owners(data)
    return (
        isinstance(origin, kinds) and memoryview(origin).readonly and all(map(_is_read_only, views))
    )


def alias_mode(data: object) -> int:
    """How to hold memory that the caller has asked us to alias."""
    origin = origin_of(data)
    if isinstance(origin, Buffer) and origin._pins:
        return COPY  # it keeps its message alive, so an alias of it could close a cycle
    # Any other read-only buffer may be a view of memory that its owner still writes to.
    return ALIASED if _is_frozen(data, (bytes, mmap.mmap)) else MUTABLE


def holds_objects(view: memoryview) -> bool:
    # Field names stand between colons. An "O" elsewhere is a reference to a Python object.
    return "O" in view.format and "O" in re.sub(":[^:]*:", "", view.format)


def bytes_view(data: BytesLike) -> memoryview:
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"expected bytes or another buffer, not {kind_of(data)}") from None
    if holds_objects(view):
        raise TypeError("a buffer of Python objects is not raw memory")
    return view


def is_frozen_buffer(data: BytesLike) -> bool:
    """Say whether the data is in `bytes` or in a read-only mapping."""
    return type(data) is bytes or _is_frozen(bytes_view(data), (bytes, mmap.mmap))


def wire_source(data: BytesLike, alias: bool | None = None) -> tuple[BytesLike, int]:
    """The buffer to parse, and the mode to hold it in."""
    if type(data) is bytes:
        return data, _FOR_BYTES[alias if alias is None else bool(alias)]
    view = bytes_view(data)
    if view.nbytes >= 2**31 and view.c_contiguous:
        return view, COPY  # to be refused unread
    if view.c_contiguous:
        if _is_frozen(view, (bytes,)):
            return view, _FOR_BYTES[alias if alias is None else bool(alias)]
        if alias and (mode := alias_mode(view)) != COPY:
            return view, mode
    # The parser must not read bytes that another thread can change.
    return view.tobytes(), COPIED


def part_view(data: BytesLike) -> Buffer:
    """A view for `tfn_private_parse_views`, which shares it only if nothing can write to it."""
    view = bytes_view(data)
    if not view.c_contiguous:
        view = memoryview(bytearray(view))
    origin = origin_of(view)
    if isinstance(origin, Buffer) and memoryview(origin).nbytes == view.nbytes:
        return origin  # the library knows who can write to its own
    is_sealed = view.readonly and (type(origin).__module__, type(origin).__name__) in _SEALED
    return glue.view_source(view, FROZEN if is_sealed or _is_frozen(view, (bytes,)) else MUTABLE)


def joined_with_spans(strings: list[bytes]) -> tuple[bytes, NDArray[np.int64]]:
    """One buffer, and each string's start and size in it. Nothing else may hold the list."""
    data = glue.join_strings(strings)
    assert data is not None
    splits = np.frombuffer(data, np.int64, len(strings) + 1)
    return data, np.stack([splits[:-1] + splits.nbytes, np.diff(splits)], axis=1)
