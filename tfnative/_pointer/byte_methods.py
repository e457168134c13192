"""What only a BytePointer does: numbers of any width at any byte, and strings."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from tfnative._core.getters import guard_getters
from tfnative._pointer.blocks import allocate
from tfnative._pointer.elements import is_number, part_of
from tfnative._pointer.raw import RawMethods
from tfnative._pointer.regions import flat, readable, writable

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self


_NAMES = {
    "B": "unsigned byte",
    "?": "bool",
    "h": "16-bit integer",
    "i": "32-bit integer",
    "q": "64-bit integer",
    "f": "32-bit float",
    "d": "64-bit float",
}


def _getter(code: str) -> Callable[..., Any]:
    layout = struct.Struct("=" + code)

    def get(self: ByteMethods, offset: int = 0, /) -> Any:
        return layout.unpack(self._at(offset, layout.size))[0]

    get.__doc__ = f"""Give the {_NAMES[code]} that is `offset` bytes past the position.

    It is read in the machine's byte order. A read past the capacity raises IndexError.
    """
    return get


def _putter(code: str) -> Callable[..., ByteMethods]:
    layout = struct.Struct("=" + code)

    def put(self: ByteMethods, first: Any, second: Any = None, /) -> ByteMethods:
        offset, value = (0, first) if second is None else (first, second)
        try:
            data = layout.pack(value if code in "fd" else operator.index(value))
        except struct.error:
            error = TypeError if code in "fd" else OverflowError
            raise error(f"{value!r:.80} does not fit in {layout.size} bytes") from None
        self._store(offset, data)
        return self

    put.__doc__ = f"""Write one {_NAMES[code]} in the machine's byte order, and return this pointer.

    `(value)` writes at the position, and `(offset, value)` that many bytes past it. A write past
    the capacity raises IndexError, and a value that does not fit raises OverflowError.
    """
    return put


def _lists_values(source: object) -> bool:
    """Whether it is read value by value. A BytePointer takes any buffer as its bytes."""
    return is_number(source) or isinstance(source, list | tuple | range)


@guard_getters
class ByteMethods(RawMethods):
    __slots__ = ()

    _dtype = np.dtype(np.int8)

    @classmethod
    def _from_text(cls, text: str, encoding: str) -> Self:
        data = text.encode(encoding)
        return cls._null()._own(allocate(len(data) + 1, data)).limit(len(data))

    @classmethod
    def _shared_memory(cls, source: Any) -> memoryview | None:
        is_copied = isinstance(source, bytes) or _lists_values(source)
        return None if is_copied else flat(readable(source))

    @classmethod
    def _encode(cls, values: Any, offset: int = 0, length: int | None = None) -> memoryview:
        if _lists_values(values):
            return super()._encode(values, offset, length)
        data: memoryview = part_of(flat(readable(values)), offset, length)
        return data

    def _assign(self, data: bytes, *, append: bool) -> None:
        """Act as a std::string that C++ fills: move to a new allocation if this one is small."""
        if self._block is None:
            self._own(allocate(len(data), data))
            return
        held = self._writable_bytes(self._limit_ahead())
        kept = held if append else b""
        size, position = len(kept) + len(data), self._position()
        if size <= self._bounds().capacity - position:
            self._store(len(kept), data)
            self.limit(position + size)
        else:  # with room to spare, so that appending in a loop takes linear time
            self._own(allocate(max(size, 2 * len(kept)), bytes(kept) + data), size)

    @overload
    def get(self, offset: int = 0, /) -> int: ...
    @overload
    def get(
        self, array: BytesLike | list[int], offset: int = 0, length: int | None = None, /
    ) -> Self: ...
    def get(self, first: Any = 0, offset: int = 0, length: int | None = None, /) -> Any:
        """Read one byte, which is signed as in Java, or fill a buffer or a list.

        `get(offset)` gives the byte that far past the position. `get(array, offset, length)` copies
        `length` bytes into the array from its index `offset` on, or by default fills all of it, and
        returns this pointer. The position does not move. A read past the capacity raises
        IndexError.
        """
        target = first if _lists_values(first) else writable(first)
        return self._get(target, offset, length)

    getUnsigned, putUnsigned = _getter("B"), _putter("B")
    getBool, putBool = _getter("?"), _putter("?")
    getShort, putShort = _getter("h"), _putter("h")
    getInt, putInt = _getter("i"), _putter("i")
    getLong, putLong = _getter("q"), _putter("q")
    getFloat, putFloat = _getter("f"), _putter("f")
    getDouble, putDouble = _getter("d"), _putter("d")

    def getStringBytes(self) -> bytes:
        """Give a copy of the bytes from the position to the limit."""
        return bytes(self)

    def getString(self, encoding: str = "utf-8") -> str:
        """Decode the bytes from the position to the limit, as text in `encoding`."""
        return str(self._bytes_to_limit(), encoding)

    def putString(self, text: str, encoding: str = "utf-8") -> Self:
        """Write `text` in `encoding`, and a zero byte after it, and return this pointer.

        The limit is set to the end of the text. If there is no room for both, it raises IndexError.
        """
        data = str.encode(text, encoding)
        self._store(0, data + b"\0")
        return self.limit(self._position() + len(data))
