"""Pointer, the base of all that holds a native object, and the BytePointer that it allocates."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, overload

import numpy as np

from tfnative._core import handle_of
from tfnative._core.numbers import in_range
from tfnative._errors import OwnershipError, ReadOnlyError, StalePointerError
from tfnative._pointer.base import Lifetime, Ownership, Window, share
from tfnative._pointer.blocks import Block, ObjectBlock, address_of, allocate
from tfnative._pointer.memory import MemoryMethods
from tfnative._pointer.regions import flat, leading, readable, writable
from tfnative._pointer.scope import adopt

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

Q = TypeVar("Q", bound="Pointer")


def cast(cls: type[Q], source: Pointer) -> Q:
    """Like `share`, and with the same bounds and reference count."""
    if source._is_raw:
        raise TypeError(f"cannot make a {cls.__qualname__} from raw memory")
    return share(cls, source)._like(source)


class Pointer(MemoryMethods):
    """An untyped pointer. `Pointer(p)` points where `p` does, and `Pointer()` is null."""

    __slots__ = ()

    def __new__(cls, source: Pointer | None = None, /) -> Self:
        if source is None:
            return super().__new__(cls)
        handle_of(source, "Pointer()", "a Pointer")
        if not isinstance(source, Pointer):
            return share(cls, source)
        if source._is_raw:  # it has no handle, so it keeps its class
            return source._alias()._like(source)  # type: ignore[return-value]
        return cast(cls, source)

    @overload
    def getPointer(self, offset: int = 0, /) -> Self: ...
    @overload
    def getPointer(self, cls: type[Q], offset: int = 0, /) -> Q: ...
    def getPointer(self, first: Any = 0, offset: int | None = None, /) -> Pointer:
        """A new pointer, of this class or `cls`, `offset` elements on. It borrows from an array."""
        if isinstance(first, type) and issubclass(first, Pointer):
            return first(Pointer(self)).getPointer(0 if offset is None else offset)
        if offset is not None:
            raise TypeError(f"getPointer() takes a Pointer class, not {first!r:.80}")
        index, window = self._shifted(first)
        element = self._element(index)
        element._window = window
        return element

    @classmethod
    def sizeof(cls, of: type[Pointer] | None = None, /) -> int:
        """The size of the C++ class, or 1 for a pointer to anything but a message."""
        if of is not None and not (isinstance(of, type) and issubclass(of, Pointer)):
            raise TypeError(f"sizeof() takes a Pointer class, not {of!r:.80}")
        return (of or cls)._element_size

    @classmethod
    def offsetof(cls, first: type[Pointer] | str, member: str | None = None, /) -> int:
        """-1, because every C++ member is private. As in JavaCPP, "sizeof" gives the size."""
        of, name = (cls, first) if isinstance(first, str) else (first, member)
        size = cls.sizeof(of)
        return size if name == "sizeof" else -1

    def put(self, source: Any, /) -> Self:
        """Copy the bytes from the position of `source` to its limit."""
        handle_of(source, "put()", "a Pointer")
        data = source.asBuffer()
        self.memmove(self, data, data.nbytes)
        return self

    def fill(self, byte: int, /) -> Self:
        """Set every byte from position to limit."""
        target = self._writable_bytes(self._limit_ahead())
        self.memset(target, byte, target.nbytes)
        return self

    def zero(self) -> Self:
        return self.fill(0)

    @staticmethod
    def getDirectBufferAddress(buffer: BytesLike, /) -> int:
        return address_of(flat(readable(buffer)))

    @staticmethod
    def malloc(size: int, /) -> BytePointer:
        """New raw memory. It is zeroed, and freed with its last pointer if not before."""
        return BytePointer(operator.index(size))

    @staticmethod
    def calloc(count: int, size: int, /) -> BytePointer:
        count, size = operator.index(count), operator.index(size)
        if count < 0:
            raise ValueError(f"cannot allocate {count} elements")
        return BytePointer(count * size)

    @staticmethod
    def realloc(pointer: Pointer | None, size: int, /) -> BytePointer:
        """Move raw memory to a new allocation. Pointers into the old one go stale."""
        old, new = _allocation(pointer, "realloc()"), Pointer.malloc(size)
        if old is not None:
            new.put(old._live_block().memory()[:size])
            Pointer.free(old)
        return new

    @staticmethod
    def free(pointer: Pointer | None, /) -> None:
        """Free raw memory. Raises for anything but the start of a live allocation, or null."""
        if (allocation := _allocation(pointer, "free()")) is None:
            return
        block = allocation._live_block()
        try:
            allocation._shared_lifetime().run_cleanup()
        finally:
            block.free()  # the pointer stays stale, not null, so that a second free() is noticed

    @staticmethod
    def memchr(pointer: Pointer, byte: int, size: int, /) -> BytePointer | None:
        start = BytePointer(pointer)
        offset = leading(start, size).tobytes().find(_as_byte(byte))
        return None if offset < 0 else start.getPointer(offset)

    @staticmethod
    def memcmp(first: Pointer | BytesLike, second: Pointer | BytesLike, size: int, /) -> int:
        left, right = leading(first, size).tobytes(), leading(second, size).tobytes()
        return (left > right) - (left < right)

    @staticmethod
    def memmove(target: Any, source: Pointer | BytesLike, size: int, /) -> Any:
        """Copy between pointers or buffers, which may overlap, and return `target`."""
        leading(target, size, write=True)[:] = leading(source, size)
        return target

    memcpy = memmove

    @staticmethod
    def memset(target: Any, byte: int, size: int, /) -> Any:
        np.frombuffer(leading(target, size, write=True), np.uint8).fill(_as_byte(byte))
        return target

    def toString(self) -> str:
        address = 0 if self.isNull() else self.address()
        return (
            f"{type(self).__qualname__}[address={address:#x},position={self.position()},"
            f"limit={self.limit()},capacity={self.capacity()}]"
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied")

    def __repr__(self) -> str:
        where = "null" if self.isNull() else f"at {self.address():#x}"
        return f"<{type(self).__qualname__} {where}>"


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


def _as_byte(value: int) -> int:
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
            pointer._own(allocate(len(data) + 1, data)).limit(len(data))
        elif isinstance(source, bytes):
            pointer._own(allocate(len(source), source))
        elif isinstance(source, int | np.integer):
            pointer._own(allocate(int(source)))
        elif source is not None:
            pointer._point_at(Block(flat(readable(source))), borrows=True)
        return pointer

    def _point_at(self, block: Block | None, index: int = 0, borrows: bool = False) -> None:
        self._block, self._index, self._borrows = block, index, borrows

    def _own(self, block: Block, limit: int | None = None) -> Self:
        self._point_at(block)
        self._lifetime, self._window = Lifetime(), Window(0, limit or block.size, block.size)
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
        if self._block is None:
            self._own(allocate(len(data), data))
            return
        held = self._writable_bytes(self._limit_ahead())
        kept = held if append else b""
        size = len(kept) + len(data)
        if size <= self.capacity() - self.position():
            self._store(len(kept), data)
            self.limit(self.position() + size)
        else:  # with room to spare, so that appending in a loop takes linear time
            self._own(allocate(max(size, 2 * len(kept)), bytes(kept) + data), size)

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
            self._store(offset, bytes([_as_byte(byte)]))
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
        return self.asBuffer().tobytes()

    def getString(self, encoding: str = "utf-8") -> str:
        return str(self.asBuffer(), encoding)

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
