"""Pickles. One holds a type's name and wire bytes, and names `tfnative._pickling.restore`."""

from __future__ import annotations

import pickle
from typing import Any

from tfnative._core import Owner, glue, lib
from tfnative._schema.registry import message_classes
from tfnative._wire.codec import parse, serialize

# Below this, a buffer of its own costs a transport more than a copy does.
_OUT_OF_BAND = 64 << 10


def wire_parts(message: Owner, protocol: int) -> list[Any]:
    """The wire bytes in parts. From protocol 5, each big payload is a part that is not copied."""
    if protocol < 5 or lib.tfn_byte_size(message._handle) < _OUT_OF_BAND:
        return [serialize(message)]
    # Not over a memoryview: the collector may clear one that is still exported, and then crashes.
    return [
        pickle.PickleBuffer(chunk) if memoryview(chunk).nbytes >= _OUT_OF_BAND else bytes(chunk)
        for chunk in glue.serialize_chunks(message, 0)
    ]


def reduce(message: Owner, type_name: str, protocol: int) -> tuple[Any, ...]:
    return restore, (type_name, *wire_parts(message, protocol))


def restore(type_name: str, *parts: Any) -> Any:
    # Joining is the one copy. It also freezes the payloads, which a transport may reuse.
    return parse(b"".join(parts), message_classes[lib.tfn_type_find(type_name.encode())])


restore.__module__ = "tfnative._pickling"
