"""java.nio's buffers: a position and a limit over bytes, or over numbers of either byte order."""

from __future__ import annotations

import enum
import operator
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from tfnative._core import glue
from tfnative._core.buffers import bytes_view
from tfnative._core.numbers import in_range
from tfnative._errors import ReadOnlyError

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self


class ByteOrder(enum.Enum):
    BIG_ENDIAN = ">"
    LITTLE_ENDIAN = "<"

    @classmethod
    def nativeOrder(cls) -> ByteOrder:
        return cls.LITTLE_ENDIAN if sys.byteorder == "little" else cls.BIG_ENDIAN


def _as_elements(values: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Java would not compile a float for an int. Bytes may be signed, as there, or not."""
    given = np.asarray(memoryview(values) if isinstance(values, bytes) else values).reshape(-1)
    if given.size and given.dtype.kind not in ("iuf" if dtype.kind == "f" else "iu"):
        raise TypeError(f"a buffer of {dtype.name} cannot take {given.dtype.name} values")
    if given.size and dtype.kind == "i":
        limits = np.iinfo(dtype.name)
        most = 255 if dtype.itemsize == 1 else limits.max
        for extreme in int(given.min()), int(given.max()):
            if not limits.min <= extreme <= most:
                raise OverflowError(f"{extreme} does not fit {dtype.name}")
    return given.astype(dtype, copy=False)


class _Cursor:
    __slots__ = ()

    _position: int
    _limit: int

    def _elements(self) -> NDArray[Any]:
        """All of them, up to the capacity."""
        raise NotImplementedError

    def _move(self, position: int, limit: int) -> Self:
        self._position, self._limit = min(position, limit), limit  # type: ignore[misc]
        return self

    def capacity(self) -> int:
        return len(self._elements())

    @overload
    def position(self, /) -> int: ...
    @overload
    def position(self, position: int, /) -> Self: ...
    def position(self, position: int | None = None, /) -> int | Self:
        if position is None:
            return self._position
        return self._move(in_range("position", position, 0, self._limit), self._limit)

    @overload
    def limit(self, /) -> int: ...
    @overload
    def limit(self, limit: int, /) -> Self: ...
    def limit(self, limit: int | None = None, /) -> int | Self:
        if limit is None:
            return self._limit
        return self._move(self._position, in_range("limit", limit, 0, self.capacity()))

    def remaining(self) -> int:
        return self._limit - self._position

    def hasRemaining(self) -> bool:
        return self.remaining() > 0

    def rewind(self) -> Self:
        return self._move(0, self._limit)

    def flip(self) -> Self:
        return self._move(0, self._position)

    def clear(self) -> Self:
        return self._move(0, self.capacity())

    def isReadOnly(self) -> bool:
        return not self._elements().flags.writeable

    def _at(self, index: int | None, count: int, *, write: bool = False) -> NDArray[Any]:
        """Elements at an index, or else at the position, which then moves past them."""
        if write and self.isReadOnly():
            raise ReadOnlyError("this buffer is read-only")
        start = self._position if index is None else operator.index(index)
        if start < 0 or start + count > self._limit:
            raise IndexError(f"{count} elements at {start} are past the limit, {self._limit}")
        if index is None:
            self._move(start + count, self._limit)
        return self._elements()[start : start + count]

    def get(self, first: Any = None, offset: int = 0, length: int | None = None, /) -> Any:
        """Give the next element or the one at an index; or fill a list or an array, or a part."""
        if first is None or isinstance(first, int | np.integer):
            return self._at(None if first is None else int(first), 1)[0].item()
        dtype = self._elements().dtype
        target = first if isinstance(first, list) else np.asarray(memoryview(first))
        if not isinstance(target, list):
            if not target.flags.writeable or target.ndim != 1:
                raise TypeError("get() fills a list, or a writable array of one dimension")
            target = target.view(dtype) if dtype.itemsize == target.itemsize == 1 else target
            if not np.can_cast(dtype, target.dtype):
                raise TypeError(f"an array of {target.dtype} cannot hold {dtype.name} values")
        room = len(target) - in_range("offset", offset, 0, len(target))
        values = self._at(None, room if length is None else in_range("length", length, 0, room))
        target[offset : offset + len(values)] = (
            values.tolist() if isinstance(first, list) else values
        )
        return self

    def put(self, first: Any, second: Any = None, length: int | None = None, /) -> Self:
        """Write a value, an index and a value, an array or a part of it, or a buffer's rest."""
        index, values = None, first
        if isinstance(first, _Cursor):
            values = first._elements()[first._position : first._limit]
        elif length is not None:
            offset = in_range("offset", second, 0, len(first))
            values = first[offset : offset + in_range("length", length, 0, len(first) - offset)]
        elif second is not None:
            index, values = first, second
        values = _as_elements(values, self._elements().dtype)
        self._at(index, len(values), write=True)[:] = values
        if isinstance(first, _Cursor) and first is not self:
            first._move(first._limit, first._limit)
        return self


class NumberBuffer(_Cursor):
    """A FloatBuffer, an IntBuffer or the like. `np.asarray` gives its remaining elements."""

    __slots__ = ("_array", "_limit", "_position")

    def __init__(self, array: NDArray[Any]) -> None:
        self._array, self._position, self._limit = array, 0, len(array)

    def _elements(self) -> NDArray[Any]:
        return self._array

    def order(self) -> ByteOrder:
        return ByteOrder(self._array.dtype.str[0])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        rest = self._array[self._position : self._limit]
        if copy is False and dtype is not None and np.dtype(dtype) != rest.dtype:
            raise ValueError(f"the buffer holds {rest.dtype}, so {dtype} needs a copy")
        return rest.astype(rest.dtype if dtype is None else dtype, copy=bool(copy))


def _typed_methods(
    code: str,
) -> tuple[Callable[..., Any], Callable[..., ByteBuffer], Callable[..., NumberBuffer]]:
    size = np.dtype(code).itemsize

    def get(self: ByteBuffer, index: int | None = None, /) -> Any:
        return self._at(index, size).view(self._order.value + code)[0].item()

    def put(self: ByteBuffer, first: Any, second: Any = None, /) -> ByteBuffer:
        index, value = (None, first) if second is None else (first, second)
        (_,) = element = _as_elements(value, np.dtype(self._order.value + code))
        self._at(index, size, write=True)[:] = element.view(np.int8)
        return self

    def view(self: ByteBuffer) -> NumberBuffer:
        whole = self._at(self._position, self.remaining() // size * size)
        return NumberBuffer(whole.view(self._order.value + code))

    return get, put, view


class ByteBuffer(_Cursor, glue.Window):  # type: ignore[misc]
    """Java's ByteBuffer, big-endian until `order` says otherwise.

    It is also a memoryview of its remaining bytes, with all of that type's methods.
    """

    __slots__ = ("_order",)

    def __init__(self, whole: memoryview, /) -> None:
        self._order = ByteOrder.BIG_ENDIAN

    @staticmethod
    def allocate(capacity: int, /) -> ByteBuffer:
        return ByteBuffer.wrap(bytearray(operator.index(capacity)))

    allocateDirect = allocate

    @staticmethod
    def wrap(data: BytesLike, offset: int = 0, length: int | None = None, /) -> ByteBuffer:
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
        if order is None:
            return self._order
        if not isinstance(order, ByteOrder):
            raise TypeError(f"order() takes a ByteOrder, not {type(order).__name__}")
        self._order = order
        return self

    def array(self) -> memoryview:
        return self._whole[:]

    # As in Java, these three are big-endian again.

    def slice(self) -> ByteBuffer:
        return ByteBuffer(self._rest())

    def duplicate(self) -> ByteBuffer:
        return ByteBuffer(self._whole)._move(self._position, self._limit)

    def asReadOnlyBuffer(self) -> ByteBuffer:
        return ByteBuffer(self._whole.toreadonly())._move(self._position, self._limit)

    getShort, putShort, asShortBuffer = _typed_methods("i2")
    getInt, putInt, asIntBuffer = _typed_methods("i4")
    getLong, putLong, asLongBuffer = _typed_methods("i8")
    getFloat, putFloat, asFloatBuffer = _typed_methods("f4")
    getDouble, putDouble, asDoubleBuffer = _typed_methods("f8")

    def _rest(self) -> memoryview:
        if self._position > self._limit:
            raise ValueError("operation forbidden on a released buffer")
        return self._whole[self._position : self._limit]

    if not TYPE_CHECKING:  # the rest is memoryview's, which cannot be subclassed
        __class__ = property(lambda self: memoryview)

        def __getattr__(self, name: str) -> Any:
            return getattr(self._rest(), name)

        def __len__(self) -> int:
            return len(self._rest())

        def __getitem__(self, index: Any) -> Any:
            return self._rest()[index]

        def __setitem__(self, index: Any, value: Any) -> None:
            self._rest()[index] = value

        def __iter__(self) -> Iterator[int]:
            return iter(self._rest())

        def __eq__(self, other: object) -> bool:
            return self._rest().__eq__(other)

        def __hash__(self) -> int:
            return hash(self._rest())

        def release(self) -> None:
            self._position, self._limit = 1, 0

        def __enter__(self) -> Self:
            return self

        def __exit__(self, *exception: object) -> None:
            self.release()
