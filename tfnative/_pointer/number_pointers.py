"""JavaCPP's pointers to arrays of numbers. They differ only in the type of their elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import numpy as np

from tfnative._core.getters import guard_getters
from tfnative._pointer.byte_buffer import NumberBuffer
from tfnative._pointer.elements import array_over
from tfnative._pointer.pointer import Pointer
from tfnative._pointer.raw import RawMethods
from tfnative._pointer.regions import flat

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer as BytesLike
    from typing_extensions import Self

N = TypeVar("N", int, float)


@guard_getters
class NumberPointer(RawMethods, Pointer, Generic[N]):
    """A pointer to numbers. Indexes count elements from its position, within its capacity.

    `Cls(n)` allocates n zeros. `Cls(sequence)` and `Cls(a, b, c)` copy the values. `Cls(array)`
    shares a contiguous array of the same type. `Cls(p)` casts, and `Cls()` is null.
    """

    __slots__ = ()

    def __new__(
        cls,
        source: Pointer | NDArray[Any] | BytesLike | NumberBuffer | Sequence[N] | N | None = None,
        /,
        *more: N,
    ) -> Self:
        if isinstance(source, Pointer) and not source._is_raw and hasattr(source, "__array__"):
            raise TypeError(
                f"{cls.__name__}() would read the C++ object of this {type(source).__name__}, and "
                "not its elements: pass as_numpy(tensor)"
            )
        return cls._from((source, *more) if more else source)

    @classmethod
    def _array_over(cls, source: Any) -> NDArray[Any] | None:
        if isinstance(source, NumberBuffer | NumberPointer):
            return np.asarray(source)
        return array_over(source, cls._dtype)

    @classmethod
    def _shared_memory(cls, source: Any) -> memoryview | None:
        # An array is never copied instead, or its dtype would decide whether writes reach it.
        if (array := cls._array_over(source)) is None:
            return None
        if array.dtype != cls._dtype:
            raise TypeError(
                f"{cls.__name__}() shares an array of {cls._dtype}, not of {array.dtype}: "
                f"convert it first, or pass a list"
            )
        if not array.ndim:
            raise TypeError(f"{cls.__name__}() cannot tell if a 0-d array is a count or a value")
        if not array.flags.c_contiguous:
            raise TypeError(
                f"{cls.__name__}() shares only a contiguous array: pass numpy.ascontiguousarray()"
            )
        return flat(array.data)

    @classmethod
    def _encode(cls, values: Any, offset: int = 0, length: int | None = None) -> memoryview:
        if (array := cls._array_over(values)) is None:
            return super()._encode(values, offset, length)
        if array.dtype.kind == cls._dtype.kind == "f" and array.itemsize > cls._element_size:
            raise TypeError(
                f"a {cls.__name__} would round an array of {array.dtype}: "
                f"convert it with astype(numpy.{cls._dtype}) first"
            )
        return super()._encode(array, offset, length)

    @overload
    def get(self, index: int = 0, /) -> N: ...
    @overload
    def get(
        self,
        array: NDArray[Any] | BytesLike | list[N],
        offset: int = 0,
        length: int | None = None,
        /,
    ) -> Self: ...
    def get(self, first: Any = 0, offset: int = 0, length: int | None = None, /) -> Any:
        """Read one element, or fill an array or a list.

        `get(index)` gives the element that far past the position. `get(array, offset, length)`
        copies `length` elements into the array from its index `offset` on, or by default fills all
        of it, and returns this pointer. A read past the capacity raises IndexError, and an array
        that cannot hold the values raises TypeError.
        """
        return self._get(first, offset, length)

    def asBuffer(self) -> memoryview[Any]:
        """Give a typed memoryview that shares the elements from the position to the limit."""
        elements: memoryview[Any] = self._bytes_to_limit().cast(self._dtype.char)  # type: ignore[arg-type]
        return elements


class ShortPointer(NumberPointer[int]):
    """A pointer to 16-bit integers."""

    __slots__ = ()
    _dtype = np.dtype(np.int16)
    _element_size = _dtype.itemsize


class IntPointer(NumberPointer[int]):
    """A pointer to 32-bit integers."""

    __slots__ = ()
    _dtype = np.dtype(np.int32)
    _element_size = _dtype.itemsize


class LongPointer(NumberPointer[int]):
    """A pointer to 64-bit integers."""

    __slots__ = ()
    _dtype = np.dtype(np.int64)
    _element_size = _dtype.itemsize


class SizeTPointer(NumberPointer[int]):
    """A pointer to `size_t` values, which are unsigned."""

    __slots__ = ()
    _dtype = np.dtype(np.uintp)
    _element_size = _dtype.itemsize


class FloatPointer(NumberPointer[float]):
    """A pointer to 32-bit floats."""

    __slots__ = ()
    _dtype = np.dtype(np.float32)
    _element_size = _dtype.itemsize


class DoublePointer(NumberPointer[float]):
    """A pointer to 64-bit floats."""

    __slots__ = ()
    _dtype = np.dtype(np.float64)
    _element_size = _dtype.itemsize
