"""Parsing and serializing the wire format."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from tfnative._core import Buffer, Owner, abi, glue
from tfnative._core.buffers import FROZEN, origin_of, wire_source
from tfnative._errors import EncodeError
from tfnative._pointer.arena import Arena

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

M = TypeVar("M", bound=Owner)

_DETERMINISTIC = abi.TFN_DETERMINISTIC


def parse(
    data: BytesLike, cls: type[M], *, arena: Arena | None = None, alias: bool | None = None
) -> M:
    """Parse a new message from any buffer, on the heap or on `arena`.

    Big tensors point into immutable `bytes`. Any other buffer is copied once, unless `alias=True`;
    then the caller must not change it during the parse, and later changes show in the tensors.
    `alias=False` always copies, so that the input can be freed.
    """
    try:
        type_id, flags = cls._type_id, cls._handle_flags  # type: ignore[attr-defined]
    except AttributeError:
        raise TypeError(f"parse() takes a message class, not {cls!r:.80}") from None
    if alias is None and type(data) is bytes:
        return glue.parse(cls, type_id, arena, data, FROZEN, flags)
    return glue.parse(cls, type_id, arena, *wire_source(data, alias), flags)


def serialize(msg: Owner, *, deterministic: bool = False) -> bytes:
    """Write a message's bytes, once. `deterministic` sorts map entries by their keys."""
    return glue.serialize(msg, _DETERMINISTIC if deterministic else 0)


def serialize_chunks(msg: Owner, *, deterministic: bool = False) -> list[memoryview]:
    """Give a message's bytes as read-only buffers that share its big payloads, for `writev`."""
    chunks = glue.serialize_chunks(msg, _DETERMINISTIC if deterministic else 0)
    return [memoryview(chunk) for chunk in chunks]


def may_be_own_memory(target: memoryview) -> bool:
    """Whether a buffer is a writable view of some message, which may be the one to write."""
    origin = origin_of(target)
    return isinstance(origin, Buffer) and bool(origin._pins)


def serialize_into(msg: Owner, target: memoryview, flags: int = 0) -> int:
    """Write a message at the start of a writable row of bytes, and return its size."""
    if may_be_own_memory(target):
        data = glue.serialize(msg, flags)
        size = len(data)
        if size <= len(target):
            target[:size] = data
    else:
        size = glue.serialize_into(msg, flags, target)
    if size > len(target):
        raise EncodeError(f"the message needs {size} bytes, and the buffer has {len(target)}")
    return size
