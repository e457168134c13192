"""Live sequences over repeated fields."""

from __future__ import annotations

import operator
import reprlib
import sys
from array import array
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, SupportsIndex, TypeGuard, TypeVar, overload

import numpy as np

from tfnative._core import Owner, abi, ffi, glue, lib, own
from tfnative._messages.assign import NUMBER_DTYPES, extend_field, field_value, field_values
from tfnative._messages.field import LiveField
from tfnative._messages.raw_memory import memory_of
from tfnative._messages.refusals import Refused
from tfnative._schema.info import FieldInfo
from tfnative._schema.registry import enum_members, message_classes

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from tfnative._pointer.number_pointers import NumberPointer

    _Scalar = np.integer[Any] | np.floating[Any] | np.bool_

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_FIXED_WIDTH = {"float", "double", "fixed32", "fixed64", "sfixed32", "sfixed64"}


def _bound(index: int) -> int:
    return max(-sys.maxsize, min(operator.index(index), sys.maxsize))


def _advice_for_add(elements: LiveField | None) -> str:
    if elements is None:
        return "a repeated field has no add(): call add_x() on its message"
    field = elements._field
    return f"{field.label} has no add(): call add_{field.name.lower()}() on its message"


class ListLike(Sequence[T_co]):
    """Indexing, slicing and comparing as a list does, given a length and `_element`."""

    __slots__ = ()

    def _element(self, index: int, /) -> T_co:
        raise NotImplementedError

    def _position(self, index: SupportsIndex) -> int:
        index = operator.index(index)
        # The library reports an index that is out of range, as the caller gave it.
        return index + size if index < 0 <= index + (size := len(self)) else index

    @overload
    def __getitem__(self, index: SupportsIndex) -> T_co: ...
    @overload
    def __getitem__(self, index: slice) -> list[T_co]: ...
    def __getitem__(self, index: SupportsIndex | slice) -> T_co | list[T_co]:
        if isinstance(index, slice):
            return [self._element(position) for position in range(len(self))[index]]
        return self._element(self._position(index))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ListLike | list | tuple):
            return NotImplemented
        return list(self) == list(other)

    __hash__: ClassVar[None] = None  # type: ignore[assignment]


class RepeatedField(LiveField, ListLike[T]):
    """A read-only sequence that always shows a repeated field's current elements.

    An index gives a pointer to a message, with no copy, or a copy of a scalar. A slice gives a
    list.
    """

    __slots__ = ()

    def _slice(self, which: int | slice) -> list[Any]:
        field = self._field
        cls = message_classes[field.value_id] if field.value_type == "message" else None
        values = glue.get_slice(self._message, field.number, which, cls, self._flags)
        if field.value_type == "enum":
            return list(map(enum_members[field.value_id].get, values, values))
        return values

    # glue.Field reads an element by a plain index, and iterates. It calls these two for the rest.

    def _select(self, index: int | slice) -> Any:
        return self._slice(index) if isinstance(index, slice) else self._slice(index)[0]

    def _all(self) -> list[T]:
        return self._slice(slice(None))

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, index: SupportsIndex) -> T: ...
        @overload
        def __getitem__(self, index: slice) -> list[T]: ...
        def __getitem__(self, index: SupportsIndex | slice) -> Any: ...
        def __iter__(self) -> Iterator[T]: ...

    else:
        add = Refused(_advice_for_add)

    def __reversed__(self) -> Iterator[T]:
        if self._field.value_type != "message":
            yield from self[::-1]
            return
        for index in reversed(range(len(self))):
            yield from self[index : index + 1]

    def _is_own_message(self, value: object) -> TypeGuard[Owner]:
        field = self._field
        return field.value_type == "message" and isinstance(value, message_classes[field.value_id])

    def _as_element(self, value: Any) -> Any:
        """Give the bytes that an array would be stored as, or any other value as it is."""
        memory = memory_of(value) if self._field.value_type == "bytes" else None
        return memory.tobytes() if isinstance(memory, memoryview) else value

    def count(self, value: Any) -> int:
        """Count the elements that equal `value`."""
        if not self._is_own_message(value):
            return self[:].count(self._as_element(value))
        handle, number = self._message._handle, self._field.number
        return lib.tfn_private_count_equal(handle, number, 0, sys.maxsize, value._handle, ffi.NULL)

    def _find(self, value: Any, start: int = 0, stop: int = sys.maxsize) -> int:
        """Give the index of the first equal element, or -1."""
        if not self._is_own_message(value):
            try:
                return self[:].index(self._as_element(value), start, stop)
            except ValueError:
                return -1
        first = ffi.new("int64_t*", -1)
        handle, number = self._message._handle, self._field.number
        lib.tfn_private_count_equal(
            handle, number, _bound(start), _bound(stop), value._handle, first
        )
        return int(first[0])

    def _absent(self, value: object) -> ValueError:
        return ValueError(f"{reprlib.repr(value)} is not in {self._field.label}")

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        """Give the index of the first element that equals `value`, or raise ValueError."""
        found = self._find(value, start or 0, sys.maxsize if stop is None else stop)
        if found < 0:
            raise self._absent(value)
        return found

    def __contains__(self, value: object) -> bool:
        return self._find(value) >= 0

    def Get(self, index: SupportsIndex) -> T:
        """Give the element at an index. As in C++, the index cannot be negative."""
        return self[self._from_start(index)]

    def _from_start(self, index: SupportsIndex) -> int:
        if (number := operator.index(index)) < 0:
            raise IndexError(f"{self._field.label}: index {number} is out of range")
        return number

    def _contents(self) -> str:
        return reprlib.repr(self[:7])


class MutableRepeatedField(RepeatedField[T], MutableSequence[T]):
    """A list that changes a repeated field. Messages are copied in.

    Pointers to an element go stale when it is removed. A change raises BufferError while a view
    pins the field, or a part of what the change would remove.
    """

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
        is_slice = isinstance(index, slice)
        values = field_values(field, value) if is_slice else (field_value(field, value),)
        glue.set_slice(self._message, field.number, index, values)

    def __delitem__(self, index: int | slice) -> None:
        glue.delete_slice(self._message, self._field.number, index)

    def insert(self, index: int, value: T) -> None:
        """Insert a copy of `value` before an index."""
        field = self._field
        glue.insert(self._message, field.number, field_value(field, value), _bound(index))

    def append(self, value: T) -> None:
        """Append a copy of `value`."""
        field = self._field
        glue.splice(self._message, field.number, abi.TFN_END, 0, (field_value(field, value),))

    def extend(self, values: Iterable[T]) -> None:
        """Append all the values, in one native call; if one is refused, none is added."""
        extend_field(self._message, self._field, values)

    def _remove_if_equal(self, index: int, value: object) -> bool:
        return glue.exchange(self._message, self._field.number, (value,), (), index)

    def pop(self, index: int = -1) -> T:
        """Remove the element at an index, and give a copy of it."""
        index = operator.index(index)
        while True:
            value: T = self._detached(index)
            if self._remove_if_equal(index, value):
                return value

    def remove(self, value: T) -> None:
        """Remove the first element that equals `value`, or raise ValueError."""
        value = self._as_element(value)
        while (index := self._find(value)) >= 0:
            try:
                found = self._detached(index)
            except IndexError:
                continue
            if found == value and self._remove_if_equal(index, found):
                return
        raise self._absent(value)

    def clear(self) -> None:
        """Remove every element."""
        lib.tfn_clear_field(self._message._handle, self._field.number)

    def reverse(self) -> None:
        """Reverse the elements in place. Pointers to them follow."""
        lib.tfn_private_reverse(self._message._handle, self._field.number)

    def sort(self, *, key: Callable[[T], Any] | None = None, reverse: bool = False) -> None:
        """Sort as a list does. No message or string is copied, and pointers follow theirs."""
        while True:
            seen = tuple(self[:])
            keys: Any = seen if key is None else list(map(key, seen))
            order = array("q", sorted(range(len(seen)), key=keys.__getitem__, reverse=reverse))
            if glue.reorder(self._message, self._field.number, seen, order):
                return
            if key is not None:  # it may be what changes the field, each time
                raise ValueError(f"{self._field.label} was changed during the sort")

    def SwapElements(self, first: int, second: int) -> None:
        """Exchange two elements. Pointers to them follow."""
        lib.tfn_swap_elements(self._message._handle, self._field.number, first, second)

    def DeleteSubrange(self, start: int, count: int) -> None:
        """Remove `count` elements, from the index `start` on."""
        self._splice(self._from_start(start), count)

    def RemoveLast(self) -> None:
        """Remove the last element, or raise IndexError."""
        del self[-1]

    @overload
    def Add(self) -> T: ...
    @overload
    def Add(self, value: T, /) -> None: ...
    def Add(self, *value: T) -> Any:
        """Append a copy of a value. With none, append an empty message and give a pointer to it."""
        field = self._field
        if value or field.value_type != "message":
            return self.append(*value)
        cls, handle = message_classes[field.value_id], self._message._handle
        return own(cls, lib.tfn_add_child, handle, field.number, abi.TFN_END, 0)

    def Mutable(self, index: SupportsIndex) -> T:
        """Give a pointer that can change the message at an index."""
        if self._field.value_type != "message":
            raise TypeError(f"{self._field.label} holds no messages: use Set(index, value)")
        return self.Get(index)

    def Set(self, index: SupportsIndex, value: T) -> None:
        """Replace the element at an index with a copy of `value`. The index cannot be negative."""
        self[self._from_start(index)] = value

    def Truncate(self, size: int) -> None:
        """Keep only the first `size` elements."""
        del self[self._from_start(size) :]

    def CopyFrom(self, values: Iterable[T]) -> None:
        """Replace all the elements with copies of `values`."""
        self[:] = values

    MergeFrom, Clear = extend, clear


def array_of(
    message: Owner, field: FieldInfo, dtype: DTypeLike | None, copy: bool | None, flags: int = 0
) -> NDArray[Any]:
    buffer = glue.view(message, field.number, flags)
    stored = NUMBER_DTYPES[field.value_type]
    view = np.ndarray(memoryview(buffer).nbytes // stored.itemsize, stored, buffer)
    if dtype is not None and np.dtype(dtype) != stored:
        if copy is False:
            raise ValueError(f"{field.label} holds {stored}, so {dtype} needs a copy")
        return view.astype(dtype)
    return view.copy() if copy else view


class RepeatedNumbers(RepeatedField[T]):
    """A sequence of numbers. `np.asarray` gives a read-only view, which pins the field."""

    __slots__ = ()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        writable = not self._flags and self._field.value_type in _FIXED_WIDTH
        flags = abi.TFN_WRITABLE if writable else 0
        return array_of(self._message, self._field, dtype, copy, flags)


class MutableRepeatedNumbers(RepeatedNumbers[T], MutableRepeatedField[T]):
    """A list of numbers. `np.asarray` gives a view, which pins the field.

    The view is writable if the numbers have a fixed width on the wire, as floats do.
    """

    __slots__ = ()

    if TYPE_CHECKING:  # NumPy's scalars work too

        @overload
        def __setitem__(self, index: SupportsIndex, value: T | _Scalar) -> None: ...
        @overload
        def __setitem__(self, index: slice, value: Iterable[T | _Scalar]) -> None: ...
        def __setitem__(self, index: Any, value: Any) -> None: ...
        def insert(self, index: SupportsIndex, value: T | _Scalar) -> None: ...
        def append(self, value: T | _Scalar) -> None: ...
        def extend(self, values: Iterable[T | _Scalar] | NumberPointer[Any]) -> None: ...
