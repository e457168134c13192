"""malloc, memcpy and their relatives, which Pointer loads on first use."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING

import numpy as np

from tfnative._core import handle_of
from tfnative._errors import OwnershipError, StalePointerError
from tfnative._pointer import Pointer, in_range
from tfnative._pointer.byte_pointer import BytePointer, address_of, as_byte
from tfnative._pointer.regions import flat, readable, writable

if TYPE_CHECKING:
    from tfnative._pointer.regions import Memory


def _region(memory: Memory, size: int, *, write: bool = False) -> memoryview:
    if isinstance(memory, Pointer):
        view = (memory._writable_bytes if write else memory._bytes)(memory.capacity())
    else:
        view = writable(memory) if write else flat(readable(memory))
    return view[: in_range("size", size, 0, len(view))]


def _allocation(pointer: Pointer | None, call: str) -> BytePointer | None:
    """The pointer if it is to the start of a live allocation, or None if it is null."""
    if pointer is None:
        return None
    handle = handle_of(pointer, call, "a Pointer")
    if not isinstance(pointer, BytePointer):
        if handle:
            raise OwnershipError(f"{call} takes raw memory: close() a {type(pointer).__qualname__}")
        return None
    if pointer._block is None:
        return None
    if pointer.isNull():
        raise StalePointerError(f"{call} takes live memory, and this has been freed")
    if pointer._borrows or pointer._index != 0:
        raise OwnershipError(f"{call} takes a pointer to the start of an allocation that it owns")
    return pointer


def _free(pointer: BytePointer) -> None:
    block = pointer._live_block()
    try:
        pointer._shared_lifetime().run_cleanup()
    finally:
        block.free()  # the pointer stays stale, not null, so that a second free() is noticed


def buffer_address(buffer: Memory) -> int:
    return address_of(flat(readable(buffer)))


def calloc(count: int, size: int) -> BytePointer:
    count, size = operator.index(count), operator.index(size)
    if count < 0:
        raise ValueError(f"cannot allocate {count} elements")
    return BytePointer(count * size)


def realloc(pointer: Pointer | None, size: int) -> BytePointer:
    old = _allocation(pointer, "realloc()")
    new = calloc(1, size)
    if old is not None:
        new.put(old._live_block().memory()[:size])
        _free(old)
    return new


def free(pointer: Pointer | None) -> None:
    if (allocation := _allocation(pointer, "free()")) is not None:
        _free(allocation)


def memchr(pointer: Pointer, byte: int, size: int) -> BytePointer | None:
    start = BytePointer(pointer)
    offset = _region(start, size).tobytes().find(as_byte(byte))
    return None if offset < 0 else start.getPointer(offset)


def memcmp(first: Memory, second: Memory, size: int) -> int:
    left, right = _region(first, size).tobytes(), _region(second, size).tobytes()
    return (left > right) - (left < right)


def memmove(target: Memory, source: Memory, size: int) -> None:
    _region(target, size, write=True)[:] = _region(source, size)


def memset(target: Memory, byte: int, size: int) -> None:
    np.frombuffer(_region(target, size, write=True), np.uint8).fill(as_byte(byte))
