"""Parsing and serializing the wire format."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, TypeVar

from tfnative._core import Owner, abi, glue
from tfnative._core.buffers import COPY, FROZEN, alias_mode, bytes_view, wire_source
from tfnative._core.describe_value import described
from tfnative._errors import EncodeError, ReadOnlyError
from tfnative._pointer.arena import Arena
from tfnative._pointer.memory import MemoryMethods
from tfnative._pointer.regions import readable
from tfnative._pointer.regions import writable as writable_bytes

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

    from tfnative._pointer.regions import Memory

M = TypeVar("M", bound=Owner)

_DETERMINISTIC = abi.TFN_DETERMINISTIC
_ALIGNMENTS = frozenset(1 << power for power in range(abi.TFN_MAX_ALIGN.bit_length()))
_NO_ROOM = bytearray()


def _writable_source(data: BytesLike, alias: bool | None, flags: int) -> memoryview:
    if not alias:
        raise ValueError("writable=True writes to the buffer itself, so it needs alias=True")
    if flags & abi.TFN_CONST:
        raise ReadOnlyError("a Java message never changes: writable=True needs a pointer class")
    view = bytes_view(data)
    if view.readonly or not view.c_contiguous:
        raise ReadOnlyError("writable=True needs a buffer that is writable and contiguous")
    if alias_mode(view) == COPY:
        raise ValueError("writable=True cannot alias a view that pins a field of another message")
    return view


def parse(
    data: Memory,
    cls: type[M],
    *,
    arena: Arena | None = None,
    alias: bool | None = None,
    writable: bool = False,
) -> M:
    """Parse a new message of class `cls` from a buffer or a raw pointer.

    The message is on the heap, or on `arena`. Bad input raises DecodeError.

    By default, tensors point into immutable `bytes`, and keep them alive. A tensor is copied if it
    is under 64 KiB and also under a hundredth of the input. Any other kind of buffer is copied
    once.

    With `alias=True`, no buffer is copied. You must then not change it during the parse, and later
    changes show in the tensors. `alias=False` always copies, so that the input can be freed. With
    `alias=True, writable=True`, every `tensor_content` points into the buffer, and its writable
    views write there.
    """
    try:
        type_id, flags = cls._type_id, cls._handle_flags  # type: ignore[attr-defined]
    except AttributeError:
        raise TypeError(f"parse() takes a message class, not {described(cls)}") from None
    if alias is None and type(data) is bytes and not writable:
        return glue.parse(cls, type_id, arena, data, FROZEN, flags)
    source = readable(data) if isinstance(data, MemoryMethods) else data
    if writable:
        return glue.parse_writable(cls, type_id, arena, _writable_source(source, alias, flags))
    return glue.parse(cls, type_id, arena, *wire_source(source, alias), flags)


def alignment(align: int | None) -> int:
    """The library's number for an `align` argument."""
    if align is None:
        return 0
    if isinstance(align, bool) or not hasattr(align, "__index__"):
        raise TypeError(f"align must be an int or None, not {type(align).__name__}")
    if (number := operator.index(align)) not in _ALIGNMENTS:
        raise ValueError(f"align must be a power of two up to {abi.TFN_MAX_ALIGN}, not {number}")
    return number


def serialize(msg: Owner, *, deterministic: bool = False, align: int | None = None) -> bytes:
    """Give a message's bytes, which are written once. `deterministic` sorts maps by key.

    `align` starts each big payload at a multiple of that many bytes, after padding that every
    parser discards. It also sorts maps, so that the size depends on the message's value alone.
    """
    if align is not None:
        return glue.serialize_aligned(msg, 0, alignment(align))
    return glue.serialize(msg, _DETERMINISTIC if deterministic else 0)


def serialize_chunks(
    msg: Owner, *, deterministic: bool = False, align: int | None = None
) -> list[memoryview]:
    """Give a message's bytes as read-only buffers that share its big payloads, for `writev`.

    The options are those of `serialize`.
    """
    chunks = glue.serialize_chunks(msg, _DETERMINISTIC if deterministic else 0, alignment(align))
    return [memoryview(chunk) for chunk in chunks]


def serialized_size(msg: Owner, *, align: int | None = None) -> int:
    """Give the exact number of bytes that `serialize` would give. It reads no big payload."""
    return glue.serialize_into(msg, 0, alignment(align), _NO_ROOM)


def write_into(target: memoryview, msg: Owner, align: int = 0) -> int:
    size = glue.serialize_into(msg, 0, align, target)
    if size > len(target):
        raise EncodeError(f"the message needs {size} bytes, and the buffer has {len(target)}")
    return size


def serialize_into(buffer: Memory, msg: Owner, *, align: int | None = None) -> int:
    """Write a message at the start of a writable buffer, and return its size.

    If the buffer is too small, this raises EncodeError and writes nothing.
    """
    if hasattr(buffer, "_type_id"):
        raise TypeError("serialize_into() takes the buffer first, and then the message")
    number = alignment(align)
    with writable_bytes(buffer)[:] as target:  # a traceback must not keep the buffer from closing
        return write_into(target, msg, number)
