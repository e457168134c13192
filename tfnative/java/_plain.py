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
    __slots__ = ("_ahead", "_rest")

    def __init__(self, elements: Iterable[T]) -> None:
        self._rest = iter(elements)
        self._ahead: list[T] = []

    def hasNext(self) -> bool:
        self._ahead = self._ahead or list(islice(self._rest, 1))
        return bool(self._ahead)

    def next(self) -> T:
        if not self.hasNext():
            raise IndexError("the iterator has no more elements")
        return self._ahead.pop()

    def __next__(self) -> T:
        return self._ahead.pop() if self._ahead else next(self._rest)


@guard_getters
class CollectionMethods(JavaObject, Collection[T]):
    __slots__ = ()

    def size(self) -> int:
        return len(self)

    def isEmpty(self) -> bool:
        return len(self) == 0

    def contains(self, value: object) -> bool:
        return value in self

    def containsAll(self, values: Iterable[object]) -> bool:
        return all(value in self for value in values)

    def iterator(self) -> JavaIterator[T]:
        return JavaIterator(self)

    def forEach(self, action: Callable[[T], object]) -> None:
        for element in self:
            action(element)

    def toArray(self) -> list[T]:
        return list(self)


class ListMethods(CollectionMethods[T], Sequence[T]):
    __slots__ = ()

    def get(self, index: int) -> T:
        if not 0 <= index < len(self):
            raise IndexError(f"index {index} is out of range for {len(self)} elements")
        return self[index]

    def indexOf(self, value: object) -> int:
        return next((index for index, element in enumerate(self) if element == value), -1)

    def lastIndexOf(self, value: object) -> int:
        return max((index for index, element in enumerate(self) if element == value), default=-1)

    def subList(self, start: int, end: int) -> JavaList[T]:
        if not 0 <= start <= end <= len(self):
            raise IndexError(f"{start} to {end} is out of range for {len(self)} elements")
        return JavaList(self[start:end])


class JavaList(list[V], ListMethods[V]):
    """A copy. NumPy would take a `size` method for an array's, so this one is a number too."""

    __slots__ = ()

    size = property(lambda self: Constant(len(self)))


@guard_getters
class Entry(tuple[K, V], Generic[K, V]):
    __slots__ = ()

    def getKey(self) -> K:
        return self[0]

    def getValue(self) -> V:
        return self[1]


class _Values(LiveValues[V], CollectionMethods[V]):
    __slots__ = ()


@guard_getters
class MapMethods(JavaObject, Mapping[K, V]):
    __slots__ = ()

    def size(self) -> int:
        return len(self)

    def isEmpty(self) -> bool:
        return len(self) == 0

    def containsKey(self, key: K) -> bool:
        return key in self

    def containsValue(self, value: object) -> bool:
        return value in self.values()

    def getOrDefault(self, key: K, default: V) -> V:
        return self.get(key, default)

    def keySet(self) -> JavaList[K]:
        return JavaList(self)

    def entrySet(self) -> JavaList[Entry[K, V]]:
        return JavaList(Entry(item) for item in self.items())

    def values(self) -> _Values[V]:
        return _Values(self)

    def forEach(self, action: Callable[[K, V], object]) -> None:
        for key, value in self.items():
            action(key, value)


class JavaMap(dict[K, V], MapMethods[K, V]):
    """A copy."""

    __slots__ = ()

    values = MapMethods.values  # type: ignore[assignment]
