"""A pointer's position and bounds in its array."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from tfnative._core.getters import guard_getters
from tfnative._core.numbers import in_range
from tfnative._pointer.base import Bounds, PointerBase

if TYPE_CHECKING:
    from typing_extensions import Self


@guard_getters
class ArrayMethods(PointerBase):
    __slots__ = ()

    def _bounds(self) -> Bounds:
        length = self._place()[1]
        return getattr(self, "_window", None) or Bounds(0, length, length)

    def _position(self) -> int:
        return self._place()[0] - self._bounds().origin

    @overload
    def position(self, /) -> int: ...
    @overload
    def position(self, position: int, /) -> Self: ...
    def position(self, position: int | None = None, /) -> int | Self:
        """Give this pointer's index in its array, or move it to `position` and return it.

        A message pointer stays on an element. A raw pointer may also stand just past the last one.
        """
        if position is None:
            return 0 if self._is_null() else self._position()
        origin, _, capacity = self._bounds()
        # Only raw memory has a position past its end: a message pointer always has an object.
        last = capacity if self._is_raw else capacity - 1
        self._seek(origin + in_range("position", position, max(0, -origin), last))
        return self

    @overload
    def limit(self, /) -> int: ...
    @overload
    def limit(self, limit: int, /) -> Self: ...
    def limit(self, limit: int | None = None, /) -> int | Self:
        """Give the position where `asBuffer`, `fill` and the like stop, or set it to `limit`.

        A limit lies between 0 and the capacity. Setting it returns this pointer.
        """
        if limit is None:
            return 0 if self._is_null() else self._bounds().limit
        bounds = self._bounds()
        self._window = bounds._replace(limit=in_range("limit", limit, 0, bounds.capacity))
        return self

    @overload
    def capacity(self, /) -> int: ...
    @overload
    def capacity(self, capacity: int, /) -> Self: ...
    def capacity(self, capacity: int | None = None, /) -> int | Self:
        """Give the count of elements in reach, or set it and the limit to `capacity`.

        It cannot grow past the allocation. Setting it returns this pointer.
        """
        if capacity is None:
            return 0 if self._is_null() else self._bounds().capacity
        origin, (index, length) = self._bounds().origin, self._place()
        least = index - origin if self._is_raw else index - origin + 1
        capacity = in_range("capacity", capacity, least, length - origin)
        self._window = Bounds(origin, capacity, capacity)
        return self

    def _shifted(self, offset: int) -> tuple[int, Bounds]:
        """Give the index `offset` elements on, and the bounds of a pointer that is moved there."""
        origin, limit, capacity = self._bounds()
        index = self._place()[0]
        last = origin + (capacity if self._is_raw else capacity - 1)
        offset = in_range("offset", offset, -index, last - index)
        return index + offset, Bounds(origin + offset, max(0, limit - offset), capacity - offset)

    def offsetAddress(self, offset: int, /) -> Self:
        """Move this pointer on by `offset` elements, and return it.

        Its position stays the same, so its limit and its capacity shrink by `offset`.
        """
        index, window = self._shifted(offset)
        self._seek(index)
        self._window = window
        return self
