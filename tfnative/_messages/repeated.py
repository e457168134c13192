"""Live sequences over repeated fields."""

from __future__ import annotations

import operator
import reprlib
from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, overload

import numpy as np

from tfnative._core import abi, glue, lib
from tfnative._messages.assign import NUMBER_DTYPES, extend_field, field_value, field_values
from tfnative._messages.field import LiveField, detached
from tfnative._schema.registry import enum_members, message_classes

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_FIXED_WIDTH = {"float", "double", "fixed32", "fixed64", "sfixed32", "sfixed64"}


class ListLike(Sequence[T_co]):
    """Indexing, slicing and comparing as a list does, given a length and `_element`."""

    __slots__ = ()

    def _element(self, index: int, /) -> T_co:
        raise NotImplementedError

    def _position(self, index: int) -> int:
        index = operator.index(index)
        # The library reports an index that is out of range, as the caller gave it.
        return index + size if index < 0 <= index + (size := len(self)) else index

    @overload
    def __getitem__(self, index: int) -> T_co: ...
    @overload
    def __getitem__(self, index: slice) -> list[T_co]: ...
    def __getitem__(self, index: int | slice) -> T_co | list[T_co]:
        if isinstance(index, slice):
            return [self._element(position) for position in range(len(self))[index]]
        return self._element(self._position(index))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ListLike | list | tuple):
            return NotImplemented
        return list(self) == list(other)

    __hash__: ClassVar[None] = None  # type: ignore[assignment]


class RepeatedField(LiveField, ListLike[T]):
    """A read-only sequence that always shows the field's current elements."""

    __slots__ = ()

    _element = LiveField._read

    def __iter__(self) -> Iterator[T]:
        field = self._field
        if field.value_type == "message":
            return self._children()
        values = glue.get_all(self._message, field.number)
        if field.value_type == "enum":
            return map(enum_members[field.value_id].get, values, values)  # type: ignore[arg-type]
        return iter(values)

    def _children(self) -> Iterator[Any]:
        message, number, flags = self._message, self._field.number, self._flags
        cls = message_classes[self._field.value_id]
        index = 0
        while index < glue.size(message, number):
            yield glue.child(message, number, cls, flags, index)
            index += 1

    def _contents(self) -> str:
        return reprlib.repr(self[:7])


class MutableRepeatedField(RepeatedField[T], MutableSequence[T]):
    """A list-like view of a repeated field. Messages are copied in."""

    __slots__ = ()

    _flags = 0

    def _splice(self, start: int, removed: int, values: Iterable[Any] = ()) -> None:
        field = self._field
        glue.splice(self._message, field.number, start, removed, field_values(field, values))

    @overload
    def __setitem__(self, index: int, value: T) -> None: ...
    @overload
    def __setitem__(self, index: slice, value: Iterable[T]) -> None: ...
    def __setitem__(self, index: int | slice, value: Any) -> None:
        field = self._field
        if not isinstance(index, slice):
            glue.put(self._message, field.number, field_value(field, value), self._position(index))
            return
        span = range(len(self))[index]
        if span.step == 1:
            self._splice(span.start, len(span), value)
        else:  # one splice, so that a refused value changes nothing
            elements = list(self)
            elements[index] = field_values(field, value)
            self._splice(0, len(elements), elements)

    def __delitem__(self, index: int | slice) -> None:
        if not isinstance(index, slice):
            self.DeleteSubrange(self._position(index), 1)
            return
        span = range(len(self))[index]
        if span.step == 1:
            self._splice(span.start, len(span))
        elif span:
            self._delete_scattered(span)

    def _delete_scattered(self, doomed: range) -> None:
        size = len(self)
        kept = [position for position in range(size) if position not in doomed]
        moves = [(to, position) for to, position in enumerate(kept) if to != position]
        self._splice(0, 0)  # fails now if the field is pinned
        for move in moves:
            self.SwapElements(*move)
        try:
            self._splice(len(kept), size - len(kept))
        except BufferError:
            for move in reversed(moves):
                self.SwapElements(*move)
            raise

    def insert(self, index: int, value: T) -> None:
        self._splice(slice(index, None).indices(len(self))[0], 0, (value,))

    def append(self, value: T) -> None:
        self._splice(abi.TFN_END, 0, (value,))

    def extend(self, values: Iterable[T]) -> None:
        """Append all the values, in one native call; if one is refused, none is added."""
        extend_field(self._message, self._field, values)

    def pop(self, index: int = -1) -> T:
        value = detached(self[index])
        del self[index]
        return value

    def clear(self) -> None:
        lib.tfn_clear_field(self._message._handle, self._field.number)

    def reverse(self) -> None:
        size = len(self)
        for position in range(size // 2):
            self.SwapElements(position, size - 1 - position)

    def SwapElements(self, first: int, second: int) -> None:
        """Exchange two elements. Pointers to them follow."""
        lib.tfn_swap_elements(self._message._handle, self._field.number, first, second)

    def DeleteSubrange(self, start: int, count: int) -> None:
        if start < 0:
            raise IndexError(f"{self._field.label}: index {start} is out of range")
        self._splice(start, count)

    def RemoveLast(self) -> None:
        self.DeleteSubrange(max(len(self) - 1, 0), 1)


class RepeatedNumbers(RepeatedField[T]):
    """Also gives `np.asarray` a read-only view, which pins the field while it lives."""

    __slots__ = ()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        field = self._field
        writable = not self._flags and field.value_type in _FIXED_WIDTH
        buffer = glue.view(self._message, field.number, abi.TFN_WRITABLE if writable else 0)
        stored = NUMBER_DTYPES[field.value_type]
        view = np.ndarray(memoryview(buffer).nbytes // stored.itemsize, stored, buffer)
        if dtype is not None and np.dtype(dtype) != stored:
            if copy is False:
                raise ValueError(f"{field.label} holds {stored}, so {dtype} needs a copy")
            return view.astype(dtype)
        return view.copy() if copy else view


class MutableRepeatedNumbers(RepeatedNumbers[T], MutableRepeatedField[T]):
    """Its array view is writable if the numbers have a fixed width on the wire, as floats do."""

    __slots__ = ()
