"""BytePointer: a bounds-checked pointer into raw memory."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from tfnative._core import Buffer, lib, wrap
from tfnative._errors import ReadOnlyError, StalePointerError
from tfnative._pointer import Ownership, Pointer, Window, in_range
from tfnative._pointer.deallocators import Lifetime
from tfnative._pointer.regions import flat, readable, writable
from tfnative._pointer.scope import adopt
from tfnative._schema import info as schema

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self


def address_of(view: memoryview) -> int:
    return int(np.frombuffer(view, np.uint8).__array_interface__["data"][0])


class Block:
    """Memory that BytePointers share. Freeing it drops this view; any other keeps it valid."""

    def __init__(self, memory: memoryview, *, allocated: bool) -> None:
        self._memory: memoryview | None = memory
        self.allocated = allocated
        self.address, self.size = address_of(memory), len(memory)

    def is_live(self) -> bool:
        return self._memory is not None

    def memory(self) -> memoryview:
        memory = self._memory
        if memory is None:
            raise StalePointerError("this BytePointer is stale: its memory was freed")
        return memory

    def free(self) -> None:
        self._memory = None


class ObjectBlock(Block):
    """The C++ objects under a message pointer. Each access reads them afresh."""

    def __init__(self, message: Pointer) -> None:
        self._object_size = schema.type_info(lib.tfn_type_of(message._handle)).object_size
        self._first = Pointer(message)
        self.allocated = False
        self.address, self.size = message.address(), self.offset_of(message.capacity())

    def offset_of(self, position: int) -> int:
        return max(0, position - self._first.position()) * self._object_size

    def is_live(self) -> bool:
        # set_allocated_x can move a message to another address.
        return not self._first.isNull() and self._first.address() == self.address

    def memory(self) -> memoryview:
        if not self.is_live():
            raise StalePointerError("this BytePointer is stale: its message was freed")
        return self._first._bytes(self._first.capacity())


def _allocate(size: int, start: bytes = b"") -> Block:
    if not 0 <= size < 2**63:
        raise (ValueError if size < 0 else MemoryError)(f"cannot allocate {size} bytes")
    memory = memoryview(wrap(Buffer, lib.tfn_view_new(size)))
    memory[: len(start)] = start
    np.frombuffer(memory, np.uint8)[len(start) :] = 0
    return Block(memory, allocated=True)


def _getter(code: str) -> Callable[..., Any]:
    layout = struct.Struct("=" + code)

    def get(self: BytePointer, offset: int = 0, /) -> Any:
        return layout.unpack(self._at(offset, layout.size))[0]

    return get


def _putter(code: str) -> Callable[..., BytePointer]:
    layout = struct.Struct("=" + code)

    def put(self: BytePointer, first: Any, second: Any = None, /) -> BytePointer:
        offset, value = (0, first) if second is None else (first, second)
        try:
            data = layout.pack(value if code in "fd" else operator.index(value))
        except struct.error:
            error = TypeError if code in "fd" else OverflowError
            raise error(f"{value!r:.80} does not fit in {layout.size} bytes") from None
        self._store(offset, data)
        return self

    return put


def as_byte(value: int) -> int:
    """Java's bytes are signed and Python's are not, so both are taken."""
    if not -128 <= operator.index(value) <= 255:
        raise OverflowError(f"{value} is not a byte")
    return operator.index(value) % 256


class BytePointer(Pointer):
    """A pointer to bytes. Offsets count from its position, and stay within its capacity.

    `BytePointer(n)` allocates n zeros. `BytePointer(data)` copies bytes or a str, and shares any
    other buffer. `BytePointer(p)` casts, and `BytePointer()` is null.
    """

    __slots__ = ("_block", "_borrows", "_index")

    _block: Block | None
    _borrows: bool
    _index: int
    _is_raw = True

    def __new__(
        cls, source: Pointer | BytesLike | str | int | None = None, /, encoding: str = "utf-8"
    ) -> Self:
        pointer = super().__new__(cls)
        pointer._point_at(None)
        if isinstance(source, BytePointer):
            pointer._point_at(source._block, source._index, source._borrows)
            return pointer._like(source)
        if isinstance(source, Pointer):
            if source._handle:
                pointer._point_at(block := ObjectBlock(source), borrows=True)
                pointer.limit(block.offset_of(source.limit()))
        elif isinstance(source, str):
            data = source.encode(encoding)
            pointer._own(_allocate(len(data) + 1, data)).limit(len(data))
        elif isinstance(source, bytes):
            pointer._own(_allocate(len(source), source))
        elif isinstance(source, int | np.integer):
            pointer._own(_allocate(int(source)))
        elif source is not None:
            pointer._point_at(Block(flat(readable(source)), allocated=False), borrows=True)
        return pointer

    def _point_at(self, block: Block | None, index: int = 0, borrows: bool = False) -> None:
        self._block, self._index, self._borrows = block, index, borrows

    def _own(self, block: Block) -> Self:
        self._point_at(block)
        self._lifetime, self._window = Lifetime(), Window(0, block.size, block.size)
        adopt(self)
        return self

    def _live_block(self) -> Block:
        block = self._block
        if block is None:
            raise StalePointerError("this BytePointer is null")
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
        alias = BytePointer.__new__(type(self))
        alias._point_at(self._block, self._index, self._borrows)
        return alias

    def _place(self) -> tuple[int, int]:
        return self._index, self._live_block().size

    def _seek(self, index: int) -> None:
        self._index = in_range("position", index, 0, self._live_block().size)

    def _element(self, index: int) -> Self:
        element = self._alias()
        element._seek(index)
        element._borrows = True
        return element

    def _bytes(self, end: int) -> memoryview:
        return self._live_block().memory()[self._index : self._bounds().origin + end]

    def _writable_bytes(self, end: int) -> memoryview:
        memory = self._bytes(end)
        if isinstance(self._block, ObjectBlock):
            raise ReadOnlyError(
                "the bytes of a live message belong to C++ and cannot be overwritten"
            )
        if memory.readonly:
            raise ReadOnlyError("this BytePointer points into a read-only buffer")
        return memory

    def _at(self, offset: int, size: int) -> memoryview:
        offset, memory = operator.index(offset), self._bytes(self.capacity())
        if offset < 0 or size < 0 or offset + size > len(memory):
            raise IndexError(f"{size} bytes at offset {offset} are out of range for {len(memory)}")
        return memory[offset : offset + size]

    def _store(self, offset: int, data: bytes | memoryview) -> None:
        self._writable_bytes(0)
        self._at(offset, len(data))[:] = data

    def _assign(self, data: bytes, *, append: bool) -> None:
        """Act as a std::string that C++ fills: move to a new allocation if this one is small."""
        if self._block is not None:
            kept = self._writable_bytes(self._limit_ahead())
            data = bytes(kept) + data if append else data
            if len(data) <= self.capacity() - self.position():
                self._store(0, data)
                self.limit(self.position() + len(data))
                return
        self._own(_allocate(len(data), data))

    def address(self) -> int:
        """The address of the byte at this pointer's position."""
        return 0 if self._block is None else self._live_block().address + self._index

    def setNull(self) -> None:
        super().setNull()
        self._block = None

    @overload
    def get(self, offset: int = 0, /) -> int: ...
    @overload
    def get(self, array: BytesLike, offset: int = 0, length: int | None = None, /) -> Self: ...
    def get(self, first: Any = 0, offset: int = 0, length: int | None = None, /) -> int | Self:
        """Give one byte, signed as in Java; or fill a buffer, or `length` bytes of it."""
        if isinstance(first, int | np.integer):
            return int(self._at(int(first), 1).cast("b")[0])
        target = _part(writable(first), offset, length)
        target[:] = self._at(0, len(target))
        return self

    def put(self, first: Any, second: int | None = None, length: int | None = None, /) -> Self:
        """Write a byte, an offset and a byte, a buffer or a part of it, or a Pointer's bytes."""
        if isinstance(first, Pointer):
            return super().put(first)
        if isinstance(first, int | np.integer):
            offset, byte = (0, int(first)) if second is None else (int(first), second)
            self._store(offset, bytes([as_byte(byte)]))
        else:
            self._store(0, _part(flat(readable(first)), second or 0, length))
        return self

    getUnsigned, putUnsigned = _getter("B"), _putter("B")
    getBool, putBool = _getter("?"), _putter("?")
    getShort, putShort = _getter("h"), _putter("h")
    getInt, putInt = _getter("i"), _putter("i")
    getLong, putLong = _getter("q"), _putter("q")
    getFloat, putFloat = _getter("f"), _putter("f")
    getDouble, putDouble = _getter("d"), _putter("d")

    def getStringBytes(self) -> bytes:
        """A copy of the bytes from position to limit."""
        return self.asByteBuffer().tobytes()

    def getString(self, encoding: str = "utf-8") -> str:
        return str(self.asByteBuffer(), encoding)

    def putString(self, text: str, encoding: str = "utf-8") -> Self:
        """Write the text and a zero byte, and set the limit to the end of the text."""
        data = str.encode(text, encoding)
        self._store(0, data + b"\0")
        return self.limit(self.position() + len(data))

    def __bytes__(self) -> bytes:
        return self.getStringBytes()


def _part(view: memoryview, offset: int, length: int | None) -> memoryview:
    rest = view[in_range("offset", offset, 0, len(view)) :]
    return rest if length is None else rest[: in_range("length", length, 0, len(rest))]
