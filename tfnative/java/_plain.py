"""The reading methods of Java's List and Map, and Python's own containers with those added."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Generic, TypeVar

from tfnative._core.getters import guard_getters
from tfnative._messages.dict_methods import LiveValues
from tfnative._pointer import Constant
from tfnative.java._object import JavaObject

K = TypeVar("K")
V = TypeVar("V")
T = TypeVar("T", covariant=True)


@guard_getters
class JavaIterator(Iterator[T]):
    """Java's iterator, which is also a Python iterator."""

    __slots__ = ("_ahead", "_rest")

    def __init__(self, elements: Iterable[T]) -> None:
        self._rest = iter(elements)
        self._ahead: list[T] = []

    def hasNext(self) -> bool:
        """Say whether an element is left."""
        self._ahead = self._ahead or list(islice(self._rest, 1))
        return bool(self._ahead)

    def next(self) -> T:
        """Give the next element, or raise IndexError."""
        if not self.hasNext():
            raise IndexError("the iterator has no more elements")
        return self._ahead.pop()

    def __next__(self) -> T:
        return self._ahead.pop() if self._ahead else next(self._rest)


@guard_getters
class CollectionMethods(JavaObject, Collection[T]):
    __slots__ = ()

    def size(self) -> int:
        """Count the elements."""
        return len(self)

    def isEmpty(self) -> bool:
        """Say whether there are no elements."""
        return len(self) == 0

    def contains(self, value: object) -> bool:
        """Say whether an element equals `value`."""
        return value in self

    def containsAll(self, values: Iterable[object]) -> bool:
        """Say whether each of `values` is among the elements."""
        return all(value in self for value in values)

    def iterator(self) -> JavaIterator[T]:
        """Give Java's iterator over the elements."""
        return JavaIterator(self)

    def forEach(self, action: Callable[[T], object]) -> None:
        """Call `action` with each element."""
        for element in self:
            action(element)

    def toArray(self) -> list[T]:
        """Give the elements as a new Python list."""
        return list(self)


class ListMethods(CollectionMethods[T], Sequence[T]):
    __slots__ = ()

    def get(self, index: int) -> T:
        """Give the element at an index, or raise IndexError. The index cannot be negative."""
        if not 0 <= index < len(self):
            raise IndexError(f"index {index} is out of range for {len(self)} elements")
        return self[index]

    def indexOf(self, value: object) -> int:
        """Give the index of the first element that equals `value`, or -1."""
        return next((index for index, element in enumerate(self) if element == value), -1)

    def lastIndexOf(self, value: object) -> int:
        """Give the index of the last element that equals `value`, or -1."""
        return max((index for index, element in enumerate(self) if element == value), default=-1)

    def subList(self, start: int, end: int) -> JavaList[T]:
        """Copy the elements from `start` up to `end`. A bad range raises IndexError."""
        if not 0 <= start <= end <= len(self):
            raise IndexError(f"{start} to {end} is out of range for {len(self)} elements")
        return JavaList(self[start:end])


class JavaList(list[V], ListMethods[V]):
    """A Python list with Java's reading methods. It is a copy, and shows no later change."""

    __slots__ = ()

    # NumPy would take a `size` method for an array's size, so this one is a number too.
    size = property(lambda self: Constant(len(self)), doc="The number of elements, called or not.")


@guard_getters
class Entry(tuple[K, V], Generic[K, V]):
    """A key and its value, as `entrySet` gives them. It is also a tuple."""

    __slots__ = ()

    def getKey(self) -> K:
        """Give the key."""
        return self[0]

    def getValue(self) -> V:
        """Give the value."""
        return self[1]


class _Values(LiveValues[V], CollectionMethods[V]):
    __slots__ = ()


@guard_getters
class MapMethods(JavaObject, Mapping[K, V]):
    __slots__ = ()

    def size(self) -> int:
        """Count the entries."""
        return len(self)

    def isEmpty(self) -> bool:
        """Say whether there are no entries."""
        return len(self) == 0

    def containsKey(self, key: K) -> bool:
        """Say whether the map has a key."""
        return key in self

    def containsValue(self, value: object) -> bool:
        """Say whether any key's value equals `value`."""
        return value in self.values()

    def getOrDefault(self, key: K, default: V) -> V:
        """Give a key's value, or `default` if the map lacks the key."""
        return self.get(key, default)

    def keySet(self) -> JavaList[K]:
        """Give the keys as a new list."""
        return JavaList(self)

    def entrySet(self) -> JavaList[Entry[K, V]]:
        """Give the entries as a new list."""
        return JavaList(Entry(item) for item in self.items())

    def values(self) -> _Values[V]:
        """Give a live view of the values, with the methods of Java's Collection."""
        return _Values(self)

    def forEach(self, action: Callable[[K, V], object]) -> None:
        """Call `action` with each key and its value."""
        for key, value in self.items():
            action(key, value)


class JavaMap(dict[K, V], MapMethods[K, V]):
    """A Python dict with Java's reading methods. It is a copy, and shows no later change."""

    __slots__ = ()

    values = MapMethods.values  # type: ignore[assignment]
