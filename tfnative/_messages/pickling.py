"""Pickles. One holds wire bytes, and a built-in type's name or a loaded type's schema."""

from __future__ import annotations

import pickle
from typing import Any, TypeVar

from tfnative._core import Owner, abi, ffi, glue, lib, own
from tfnative._core.buffers import FROZEN, part_view
from tfnative._messages.required import unchecked
from tfnative._schema.info import TypeInfo
from tfnative._schema.registry import message_classes
from tfnative._wire.codec import serialize

# Below this, a buffer of its own costs a transport more than a copy does.
_OUT_OF_BAND = 64 << 10
_LEAST_SHARED = 513

M = TypeVar("M", bound=Owner)


def wire_parts(message: Owner, protocol: int) -> list[Any]:
    """The wire bytes in parts. From protocol 5, each big payload is a part that is not copied."""
    if protocol < 5 or lib.tfn_byte_size(message._handle) < _OUT_OF_BAND:
        return [serialize(message)]
    lib.tfn_private_count_payloads(message._handle, _LEAST_SHARED, _OUT_OF_BAND - 1)
    # A PickleBuffer must not wrap a memoryview: the collector may clear that one, and then crash.
    return [
        pickle.PickleBuffer(chunk) if memoryview(chunk).nbytes >= _OUT_OF_BAND else bytes(chunk)
        for chunk in glue.serialize_chunks(message, 0, 0)
    ]


def reduce(message: Owner, info: TypeInfo, protocol: int) -> tuple[Any, ...]:
    if info.unit is None:
        return restore, (info.full_name, *wire_parts(message, protocol))
    return restore_loaded, (message_classes[info.id], *wire_parts(unchecked(message), protocol))


def parse_parts(parts: tuple[Any, ...], cls: type[M]) -> M:
    """Parse a pickle's parts. A writable part is copied, because its transport may reuse it."""
    type_id, flags = cls._type_id, cls._handle_flags | abi.TFN_PARTIAL  # type: ignore[attr-defined]
    if len(parts) == 1 and type(parts[0]) is bytes:
        return glue.parse(cls, type_id, None, parts[0], FROZEN, flags)
    views = [part_view(part) for part in parts]
    handles = ffi.new("int64_t[]", [view._handle for view in views])
    return own(cls, lib.tfn_private_parse_views, type_id, handles, len(views), flags)


def restore(type_name: str, *parts: Any) -> Any:
    return parse_parts(parts, message_classes[lib.tfn_type_find(type_name.encode())])


def restore_loaded(cls: type[M], *parts: Any) -> M:
    return parse_parts(parts, cls)
