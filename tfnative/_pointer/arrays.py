"""A pointer's position and bounds in its array."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from tfnative._core.getters import guard_getters
from tfnative._core.numbers import in_range
from tfnative._pointer.base import PointerBase, Window

if TYPE_CHECKING:
    from typing_extensions import Self


@guard_getters
class ArrayMethods(PointerBase):
    __slots__ = ()

    def _bounds(self) -> Window:
        length = self._place()[1]
        return getattr(self, "_window", None) or Window(0, length, length)

    def _position(self) -> int:
        return self._place()[0] - self._bounds().origin

    @overload
    def position(self, /) -> int: ...
    @overload
    def position(self, position: int, /) -> Self: ...
    def position(self, position: int | None = None, /) -> int | Self:
        """Give this pointer's index in its array, or move it there."""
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
        """Give or set the position where `asBuffer`, `fill` and the like stop."""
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
        """Give the count of elements in reach, or set it and the limit, within the allocation."""
        if capacity is None:
            return 0 if self._is_null() else self._bounds().capacity
        origin, (index, length) = self._bounds().origin, self._place()
        least = index - origin if self._is_raw else index - origin + 1
        capacity = in_range("capacity", capacity, least, length - origin)
        self._window = Window(origin, capacity, capacity)
        return self

    def _shifted(self, offset: int) -> tuple[int, Window]:
        """The index `offset` elements on, and the bounds of a pointer that has been moved there."""
        origin, limit, capacity = self._bounds()
        index = self._place()[0]
        last = origin + (capacity if self._is_raw else capacity - 1)
        offset = in_range("offset", offset, -index, last - index)
        return index + offset, Window(origin + offset, max(0, limit - offset), capacity - offset)

    def offsetAddress(self, offset: int, /) -> Self:
        """Move on by `offset` elements, but keep the position: limit and capacity shrink."""
        index, window = self._shifted(offset)
        self._seek(index)
        self._window = window
        return self
