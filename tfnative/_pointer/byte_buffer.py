"""java.nio's buffers: a position and a limit over bytes, or over numbers of either byte order."""

from __future__ import annotations

import enum
import operator
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, overload

import numpy as np

from tfnative._core import glue
from tfnative._core.buffers import bytes_view
from tfnative._core.getters import guard_getters
from tfnative._core.numbers import in_range
from tfnative._errors import ReadOnlyError
from tfnative._pointer.elements import Destination, as_elements, converted, is_integer
from tfnative._pointer.exporters import exporter_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self


class ByteOrder(enum.Enum):
    """The order of a number's bytes in a ByteBuffer: `BIG_ENDIAN` or `LITTLE_ENDIAN`."""

    BIG_ENDIAN = ">"
    LITTLE_ENDIAN = "<"

    @classmethod
    def nativeOrder(cls) -> ByteOrder:
        """Give this machine's byte order."""
        return cls.LITTLE_ENDIAN if sys.byteorder == "little" else cls.BIG_ENDIAN


@guard_getters
class _Cursor:
    __slots__ = ()

    _position: int
    _limit: int

    def _elements(self) -> NDArray[Any]:
        """Give every element up to the capacity, in place."""
        raise NotImplementedError

    def _move(self, position: int, limit: int) -> Self:
        self._position, self._limit = min(position, limit), limit  # type: ignore[misc]
        return self

    def _rest(self) -> NDArray[Any]:
        return self._elements()[self._position : self._limit]

    def capacity(self) -> int:
        """Count all the buffer's elements, whatever its position and limit are."""
        return len(self._elements())

    @overload
    def position(self, /) -> int: ...
    @overload
    def position(self, position: int, /) -> Self: ...
    def position(self, position: int | None = None, /) -> int | Self:
        """Give the index of the next element, or move there and return the buffer.

        A new `position` lies between 0 and the limit.
        """
        if position is None:
            return self._position
        return self._move(in_range("position", position, 0, self._limit), self._limit)

    @overload
    def limit(self, /) -> int: ...
    @overload
    def limit(self, limit: int, /) -> Self: ...
    def limit(self, limit: int | None = None, /) -> int | Self:
        """Give the index where reading and writing stop, or set it and return the buffer.

        A new `limit` lies between 0 and the capacity. A position past it moves back to it.
        """
        if limit is None:
            return self._limit
        return self._move(self._position, in_range("limit", limit, 0, self.capacity()))

    def remaining(self) -> int:
        """Count the elements from the position to the limit."""
        return self._limit - self._position

    def hasRemaining(self) -> bool:
        """Say whether the position is before the limit."""
        return self.remaining() > 0

    def rewind(self) -> Self:
        """Move the position to 0, and return the buffer."""
        return self._move(0, self._limit)

    def flip(self) -> Self:
        """Set the limit to the position and the position to 0, to read what was written.

        It returns the buffer.
        """
        return self._move(0, self._position)

    def clear(self) -> Self:
        """Set the position to 0 and the limit to the capacity, and return the buffer.

        No element changes.
        """
        return self._move(0, self.capacity())

    def isReadOnly(self) -> bool:
        """Say whether a write would raise ReadOnlyError."""
        return not self._elements().flags.writeable

    def _at(self, index: int | None, count: int, *, write: bool = False) -> NDArray[Any]:
        """Give the elements at an index, or else at the position, which then moves past them."""
        if write and self.isReadOnly():
            raise ReadOnlyError("this buffer is read-only")
        start = self._position if index is None else operator.index(index)
        if start < 0 or start + count > self._limit:
            raise IndexError(f"{count} elements at {start} are past the limit, {self._limit}")
        if index is None:
            self._move(start + count, self._limit)
        return self._elements()[start : start + count]

    def get(self, first: Any = None, offset: int = 0, length: int | None = None, /) -> Any:
        """Read one element, or fill a list or an array.

        `get()` gives the element at the position and moves past it, and `get(index)` gives the one
        at that index. `get(array, offset, length)` copies `length` elements into the array from its
        index `offset` on, or by default fills all of it, and then moves past them and returns the
        buffer. A read past the limit raises IndexError.
        """
        if first is None or is_integer(first):
            return self._at(None if first is None else int(first), 1)[0].item()
        target = Destination(first, offset, length, self._elements().dtype)
        target.receive(self._at(None, len(target)))
        return self

    def put(self, first: Any, second: Any = None, length: int | None = None, /) -> Self:
        """Write one or more elements, and return the buffer.

        `put(value)`, `put(array)`, `put(array, offset, length)` and `put(buffer)` copy to the
        position and move past what they wrote. The last takes the other buffer's remaining
        elements. `put(index, value)` leaves the position. A write past the limit raises IndexError,
        and one to a read-only buffer raises ReadOnlyError.
        """
        index, values = None, first
        if isinstance(first, _Cursor):
            values = first._rest()
        elif length is not None:
            offset = in_range("offset", second, 0, len(first))
            values = first[offset : offset + in_range("length", length, 0, len(first) - offset)]
        elif second is not None:
            index, values = first, [second]
        values = as_elements(values, self._elements().dtype)
        self._at(index, len(values), write=True)[:] = values
        if isinstance(first, _Cursor) and first is not self:
            first._move(first._limit, first._limit)
        return self

    def equals(self, other: object) -> bool:
        """Say whether `other` has the same type and remaining elements.

        As in Java, NaN equals NaN.
        """
        if not isinstance(other, _Cursor):
            return False
        mine, theirs = self._rest(), other._rest()
        return mine.dtype.name == theirs.dtype.name and np.array_equal(mine, theirs, equal_nan=True)

    def __bool__(self) -> bool:
        return self.hasRemaining()

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} of {self._elements().dtype.name}: position {self._position}, "
            f"limit {self._limit}, capacity {self.capacity()}>"
        )


@guard_getters
class NumberBuffer(_Cursor):
    """A FloatBuffer, an IntBuffer or the like. `np.asarray` gives its remaining elements."""

    __slots__ = ("_array", "_limit", "_position")

    def __init__(self, array: NDArray[Any]) -> None:
        self._array, self._position, self._limit = array, 0, len(array)

    def _elements(self) -> NDArray[Any]:
        return self._array

    def order(self) -> ByteOrder:
        """Give the byte order that the ByteBuffer had when this view of it was made."""
        return ByteOrder(self._array.dtype.str[0])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return converted(self._rest(), dtype, copy)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Sequence):
            raise TypeError("a buffer of numbers compares with another: use numpy.asarray() on it")
        return self.equals(other) if isinstance(other, _Cursor) else NotImplemented

    __hash__: ClassVar[None] = None  # type: ignore[assignment]


def _typed_methods(
    code: str, what: str
) -> tuple[Callable[..., Any], Callable[..., ByteBuffer], Callable[..., NumberBuffer]]:
    size = np.dtype(code).itemsize

    def get(self: ByteBuffer, index: int | None = None, /) -> Any:
        return self._at(index, size).view(self._order.value + code)[0].item()

    def put(self: ByteBuffer, first: Any, second: Any = None, /) -> ByteBuffer:
        index, value = (None, first) if second is None else (first, second)
        element = as_elements([value], np.dtype(self._order.value + code))
        self._at(index, size, write=True)[:] = element.view(np.int8)
        return self

    def view(self: ByteBuffer) -> NumberBuffer:
        whole = self._at(self._position, self.remaining() // size * size)
        return NumberBuffer(whole.view(self._order.value + code))

    get.__doc__ = f"""Give the {what} at the byte `index`, in this buffer's byte order.

    With no index, it reads at the position and moves past the value. A read past the limit raises
    IndexError.
    """
    put.__doc__ = f"""Write one {what} in this buffer's byte order, and return the buffer.

    `(value)` writes at the position and moves past the value. `(index, value)` writes at that byte.
    A write past the limit raises IndexError, and a value that does not fit raises OverflowError.
    """
    view.__doc__ = f"Give a buffer of {what}s that shares the remaining bytes and their byte order."
    return get, put, view


@guard_getters
class ByteBuffer(_Cursor, glue.Window):
    """Java's ByteBuffer, big-endian until `order` says otherwise.

    It has the buffer protocol: `memoryview(b)` and `bytes(b)` give its remaining bytes.
    """

    __slots__ = ("_order",)

    _order: ByteOrder

    def __new__(cls, whole: memoryview, /) -> Self:
        buffer = super().__new__(cls, exporter_of(memoryview(whole)))  # type: ignore[arg-type]
        buffer._order = ByteOrder.BIG_ENDIAN
        return buffer

    @staticmethod
    def allocate(capacity: int, /) -> ByteBuffer:
        """Make a buffer of `capacity` zero bytes."""
        return ByteBuffer.wrap(bytearray(operator.index(capacity)))

    allocateDirect = allocate

    @staticmethod
    def wrap(data: BytesLike, offset: int = 0, length: int | None = None, /) -> ByteBuffer:
        """Make a buffer that shares the memory of `data`, and is read-only if that is.

        Its position is `offset`, and its limit is `length` bytes later, or by default at the end.
        """
        view = bytes_view(data)
        buffer = ByteBuffer(view.cast("B") if view.nbytes else memoryview(b"")).position(offset)
        return (
            buffer
            if length is None
            else buffer.limit(offset + in_range("length", length, 0, buffer.remaining()))
        )

    def _elements(self) -> NDArray[Any]:
        return np.frombuffer(self._whole, np.int8)

    @overload
    def order(self, /) -> ByteOrder: ...
    @overload
    def order(self, order: ByteOrder, /) -> Self: ...
    def order(self, order: ByteOrder | None = None, /) -> ByteOrder | Self:
        """Give the byte order of numbers, or set it to `order` and return the buffer."""
        if order is None:
            return self._order
        if not isinstance(order, ByteOrder):
            raise TypeError(f"order() takes a ByteOrder, not {type(order).__name__}")
        self._order = order
        return self

    def array(self) -> memoryview:
        """Give a memoryview of all the bytes, whatever the position and the limit.

        It copies none.
        """
        return memoryview(self._whole)

    def slice(self) -> ByteBuffer:
        """Give a buffer that shares the remaining bytes. As in Java, it is big-endian again."""
        return ByteBuffer(self.array()[self._position : self._limit])

    def duplicate(self) -> ByteBuffer:
        """Give a buffer that shares all the bytes, and has a position and a limit of its own.

        Those start as this buffer's. As in Java, it is big-endian again.
        """
        return ByteBuffer(self.array())._move(self._position, self._limit)

    def asReadOnlyBuffer(self) -> ByteBuffer:
        """Give a `duplicate` that cannot be written to."""
        return ByteBuffer(self.array().toreadonly())._move(self._position, self._limit)

    getShort, putShort, asShortBuffer = _typed_methods("i2", "16-bit integer")
    getInt, putInt, asIntBuffer = _typed_methods("i4", "32-bit integer")
    getLong, putLong, asLongBuffer = _typed_methods("i8", "64-bit integer")
    getFloat, putFloat, asFloatBuffer = _typed_methods("f4", "32-bit float")
    getDouble, putDouble, asDoubleBuffer = _typed_methods("f8", "64-bit float")

    def __eq__(self, other: object) -> bool:
        """Compare the remaining bytes with any buffer of bytes. A near miss raises TypeError."""
        if isinstance(other, _Cursor):
            return self.equals(other)
        try:
            view = bytes_view(other)  # type: ignore[arg-type]
        except TypeError:
            if isinstance(other, list | tuple) or getattr(other, "_is_raw", False):
                raise TypeError("a ByteBuffer compares with bytes or another buffer") from None
            return NotImplemented
        if view.itemsize != 1:
            raise TypeError("a ByteBuffer compares with bytes: use asFloatBuffer() or the like")
        return view.nbytes == self.remaining() and bytes(self) == view.tobytes()

    __hash__: ClassVar[None] = None  # type: ignore[assignment]
