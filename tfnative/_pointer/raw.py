"""What every pointer to raw memory does, whatever the type of its elements."""

from __future__ import annotations

import operator
import struct
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tfnative._core.numbers import in_range
from tfnative._errors import ReadOnlyError, StalePointerError
from tfnative._pointer.base import Bounds, Lifetime, Ownership
from tfnative._pointer.blocks import Block, ObjectBlock, allocate
from tfnative._pointer.elements import (
    Destination,
    as_elements,
    converted,
    is_integer,
    is_number,
    part_of,
)
from tfnative._pointer.memory import MemoryMethods
from tfnative._pointer.regions import flat
from tfnative._pointer.scope import adopt

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray
    from typing_extensions import Self


class RawMethods(MemoryMethods):
    """The methods of a raw pointer. They count elements, but `_at` and `_store` count bytes."""

    __slots__ = ("_block", "_borrows", "_index", "_skipped")

    _block: Block | None
    _borrows: bool
    _index: int
    _skipped: int  # the bytes before element 0, which a cast leaves if it is not on a multiple
    _dtype: ClassVar[np.dtype[Any]]
    _is_raw = True

    # Making one

    @classmethod
    def _null(cls) -> Self:
        pointer = MemoryMethods.__new__(cls)
        pointer._point_at(None)
        return pointer

    @classmethod
    def _from(cls, source: Any) -> Self:
        pointer = cls._null()
        if isinstance(source, RawMethods):
            return pointer._cast_from(source)
        if isinstance(source, MemoryMethods):
            return pointer._cast_from_message(source) if source._handle else pointer
        if is_integer(source):
            if source < 0:
                raise ValueError(f"cannot allocate {source} elements")
            return pointer._own(allocate(int(source) * cls._element_size))
        if source is None:
            return pointer
        if (memory := cls._shared_memory(source)) is not None:
            pointer._point_at(Block(memory), borrows=True)
            return pointer
        data = cls._encode(source)
        return pointer._own(allocate(len(data), data))

    @classmethod
    def _shared_memory(cls, source: Any) -> memoryview | None:
        """The bytes that a new pointer shares with `source`, or None if it copies the values."""
        raise NotImplementedError

    @classmethod
    def _encode(cls, values: Any, offset: int = 0, length: int | None = None) -> memoryview:
        """The bytes of a number, or of some elements of a sequence or an array."""
        elements = part_of(as_elements(values, cls._dtype), offset, length)
        return flat(np.ascontiguousarray(elements).data)

    @classmethod
    def _encode_one(cls, value: Any) -> bytes | memoryview:
        """Give one value's bytes. A plain number goes around NumPy, because a loop puts many."""
        is_float = cls._dtype.kind == "f"
        if type(value) is (float if is_float else int):
            try:
                # Only with "=" does a float that is too large raise.
                return struct.pack(("=" if is_float else "@") + cls._dtype.char, value)
            except (struct.error, OverflowError):
                pass  # the general way takes an unsigned byte, and explains the rest
        return cls._encode([value])

    def _point_at(
        self, block: Block | None, index: int = 0, borrows: bool = False, skipped: int = 0
    ) -> None:
        self._block, self._index, self._borrows, self._skipped = block, index, borrows, skipped

    def _own(self, block: Block, limit: int | None = None) -> Self:
        self._point_at(block)
        count = block.size // self._element_size
        self._lifetime, self._window = Lifetime(), Bounds(0, limit or count, count)
        adopt(self)
        return self

    def _count_of(self, size: int, what: str) -> int:
        count, rest = divmod(size, self._element_size)
        if rest:
            raise ValueError(
                f"{what} is {size} bytes, which is no whole number of {self._dtype.name} elements"
            )
        return count

    def _cast_from(self, source: RawMethods) -> Self:
        """Point at the same byte, with the same bounds in this class's elements."""
        block, old_size, size = source._block, source._element_size, self._element_size
        index, skipped = divmod(source._byte_offset(source._index), size)
        self._point_at(block, index, source._borrows, skipped)
        if old_size == size:
            return self._like(source)
        self._lifetime = source._shared_lifetime()
        if not source._is_null():
            _, limit, capacity = source._bounds()
            position = self._count_of(source._position() * old_size, "the position")
            limit = self._count_of(limit * old_size, "the limit")
            self._window = Bounds(index - position, limit, capacity * old_size // size)
        return self

    def _cast_from_message(self, message: MemoryMethods) -> Self:
        block = ObjectBlock(message)
        self._point_at(block, borrows=True)
        limit = self._count_of(block.offset_of(message._bounds().limit), "the limit")
        self._window = Bounds(0, limit, block.size // self._element_size)
        return self

    # The hooks of PointerBase and MemoryMethods

    def _live_block(self) -> Block:
        block = self._block
        if block is None:
            raise StalePointerError(f"this {type(self).__name__} is null")
        if not block.is_live():
            block.memory()  # raises, with the cause
        return block

    def _ownership(self) -> Ownership:
        block = self._block
        if block is None or not block.is_live():
            return "stale"
        return "borrowed" if self._borrows else "owned"

    def _free(self) -> None:
        block, self._block = self._block, None
        if block is not None and not self._borrows:
            block.free()

    def _alias(self) -> Self:
        alias = self._null()
        alias._point_at(self._block, self._index, self._borrows, self._skipped)
        return alias

    def _byte_offset(self, index: int) -> int:
        return self._skipped + index * self._element_size

    def _address(self) -> int:
        if self._block is None:
            return 0
        return self._live_block().address + self._byte_offset(self._index)

    def _place(self) -> tuple[int, int]:
        return self._index, (self._live_block().size - self._skipped) // self._element_size

    def _seek(self, index: int) -> None:
        self._index = in_range("position", index, 0, self._place()[1])

    def _element(self, index: int) -> Self:
        element = self._alias()
        element._seek(index)
        element._borrows = True
        return element

    def _bytes(self, end: int) -> memoryview:
        start, stop = self._byte_offset(self._index), self._byte_offset(self._bounds().origin + end)
        return self._live_block().memory()[start:stop]

    def _writable_bytes(self, end: int) -> memoryview:
        memory = self._bytes(end)
        if isinstance(self._block, ObjectBlock):
            raise ReadOnlyError(
                "the bytes of a live message belong to C++ and cannot be overwritten"
            )
        if memory.readonly:
            raise ReadOnlyError(f"this {type(self).__name__} points into a read-only buffer")
        return memory

    def _set_null(self) -> None:
        super()._set_null()
        self._block = None

    # Reading and writing

    def _at(self, offset: int, size: int) -> memoryview:
        offset, memory = operator.index(offset), self._bytes_to_capacity()
        if offset < 0 or size < 0 or offset + size > len(memory):
            each = self._element_size
            raise IndexError(
                f"{size // each} {'bytes' if each == 1 else 'elements'} at offset "
                f"{offset // each} are out of range for {len(memory) // each}"
            )
        return memory[offset : offset + size]

    def _store(self, offset: int, data: bytes | memoryview) -> None:
        self._writable_bytes(0)
        self._at(offset, len(data))[:] = data

    def _get(self, first: Any, offset: int, length: int | None) -> Any:
        size = self._element_size
        if is_integer(first):
            if offset or length is not None:
                raise TypeError("get() takes an offset and a length only after an array")
            return struct.unpack(self._dtype.char, self._at(int(first) * size, size))[0]
        target = Destination(first, offset, length, self._dtype)
        target.receive(np.frombuffer(self._at(0, len(target) * size), self._dtype))
        return self

    def _copied_bytes(self, source: MemoryMethods) -> memoryview:
        """Give the bytes that `put(Pointer)` copies. It refuses numbers of another type."""
        is_typed = isinstance(source, RawMethods) and source._element_size > 1 < self._element_size
        if is_typed and (other := np.asarray(source).dtype) != self._dtype:
            name = type(self).__name__
            raise TypeError(
                f"put() would copy {other} bytes into {self._dtype} elements: pass "
                f"numpy.asarray(source) for the values, or {name}(source) for the bytes"
            )
        data = source._bytes_to_limit()
        self._count_of(len(data), "the source")
        return data

    def put(self, first: Any, /, *more: Any) -> Self:
        """Copy one or more values to the position, which does not move, and return this pointer.

        The forms are `put(value)`, `put(index, value)`, `put(a, b, c)`, `put(array)`, `put(array,
        offset, length)` and `put(pointer)`, which copies that pointer's bytes up to its limit. As
        in Java, two arguments that start with an integer are an index and a value.

        A write past the capacity raises IndexError, and one to read-only memory ReadOnlyError. A
        value that does not fit raises OverflowError, and an integer that would be rounded
        ValueError.
        """
        index = 0
        data: bytes | memoryview
        if isinstance(first, MemoryMethods) and not more:
            data = self._copied_bytes(first)
        elif is_integer(first) and len(more) == 1:
            index, data = int(first), self._encode_one(more[0])
        elif is_number(first):
            data = self._encode((first, *more)) if more else self._encode_one(first)
        elif len(more) > 2:
            raise TypeError("put() takes at most an offset and a length after an array")
        else:
            data = self._encode(first, *more)
        self._store(index * self._element_size, data)
        return self

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """The elements from position to limit, in place. The array keeps the memory valid."""
        return converted(np.frombuffer(self._bytes_to_limit(), self._dtype), dtype, copy)

    def __bytes__(self) -> bytes:
        return self._bytes_to_limit().tobytes()
