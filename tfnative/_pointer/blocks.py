"""The memory that a raw pointer points into."""

from __future__ import annotations

import numpy as np

from tfnative._core import Buffer, glue, lib, own
from tfnative._errors import StalePointerError
from tfnative._pointer.exporters import address_of, exporter_of
from tfnative._pointer.memory import MemoryMethods
from tfnative._schema import info as schema

__all__ = ["Block", "ObjectBlock", "address_of", "allocate"]


class Block:
    """Memory that raw pointers share. It stays valid after `free` while any view of it lives."""

    def __init__(self, memory: memoryview) -> None:
        self._memory: memoryview | glue.Window | None = exporter_of(memory)
        self.address, self.size = address_of(memory), len(memory)

    def is_live(self) -> bool:
        return self._memory is not None

    def memory(self) -> memoryview:
        """Give a new view of all the bytes, or raise StalePointerError."""
        memory = self._memory
        if memory is None:
            raise StalePointerError("this pointer is stale: its memory was freed")
        return memoryview(memory)

    def free(self) -> None:
        self._memory = None


class ObjectBlock(Block):
    """The C++ objects under a message pointer. Each access reads them afresh."""

    def __init__(self, message: MemoryMethods) -> None:
        self._object_size = schema.type_info(lib.tfn_type_of(message._handle)).object_size
        self._first = message._alias()._like(message)
        self.address, self.size = message._address(), self.offset_of(message._bounds().capacity)

    def offset_of(self, position: int) -> int:
        return max(0, position - self._first._position()) * self._object_size

    def is_live(self) -> bool:
        # set_allocated_x can move a message to another address.
        return not self._first._is_null() and self._first._address() == self.address

    def memory(self) -> memoryview:
        if not self.is_live():
            raise StalePointerError("this pointer is stale: its message was freed")
        return self._first._bytes_to_capacity()


def allocate(size: int, start: bytes | memoryview = b"") -> Block:
    if not 0 <= size < 2**63:
        raise (ValueError if size < 0 else MemoryError)(f"cannot allocate {size} bytes")
    memory = memoryview(own(Buffer, lib.tfn_view_new, size))
    memory[: len(start)] = start
    np.frombuffer(memory, np.uint8)[len(start) :] = 0
    return Block(memory)
