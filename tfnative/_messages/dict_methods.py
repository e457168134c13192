"""The methods of a dict over a map field, for both APIs. Each is one step under threads."""

from __future__ import annotations

from collections.abc import ItemsView, Iterable, Iterator, Mapping, MutableMapping, ValuesView
from itertools import chain
from typing import Any, TypeVar

from tfnative._core import Owner, glue, lib
from tfnative._schema.info import FieldInfo

K = TypeVar("K")
V = TypeVar("V")

_ABSENT: Any = object()


def put_entries(
    message: Owner, field: FieldInfo, entries: Iterable[tuple[Any, Any]], flags: int = 0
) -> None:
    """Set all the entries or, if a key or value is refused, none."""
    glue.put_all(message, field.number, flags, tuple(chain.from_iterable(entries)))


def _present(mapping: Mapping[K, V]) -> Iterator[tuple[K, V]]:
    """Give the entries, and skip each that is removed before the iteration reaches it."""
    for key in mapping:
        if (value := mapping.get(key, _ABSENT)) is not _ABSENT:
            yield key, value


class _Items(ItemsView[K, V]):
    __slots__ = ()
    _mapping: Mapping[K, V]

    def __iter__(self) -> Iterator[tuple[K, V]]:
        return _present(self._mapping)


class LiveValues(ValuesView[V]):
    __slots__ = ()
    _mapping: Mapping[Any, V]

    def __iter__(self) -> Iterator[V]:
        return (value for _, value in _present(self._mapping))

    def __contains__(self, value: object) -> bool:
        return any(found == value for found in self)


class FieldMapping(Mapping[K, V]):
    __slots__ = ()

    _message: Owner
    _field: FieldInfo

    def __contains__(self, key: object) -> bool:
        return glue.has(self._message, self._field.number, key)

    def __iter__(self) -> Iterator[K]:
        return iter(glue.get_all(self._message, self._field.number))

    def items(self) -> ItemsView[K, V]:
        """Give a live view of the keys and values, in the order of the keys."""
        return _Items(self)

    def values(self) -> ValuesView[V]:
        """Give a live view of the values, in the order of their keys."""
        return LiveValues(self)


class MutableFieldMapping(FieldMapping[K, V], MutableMapping[K, V]):
    __slots__ = ()

    def _accepted(self, value: Any) -> Any:
        """Convert a caller's value to what the library takes."""
        raise NotImplementedError

    def _detached(self, key: Any) -> Any:
        """Give a key's value in a form that outlives its entry."""
        raise NotImplementedError

    def _replace(self, key: K, *replacement: object) -> Any:
        """Put a value at the key or, given none, erase it. Give the old value, or `_ABSENT`."""
        while True:
            try:
                before = self._detached(key)
            except KeyError:
                before = _ABSENT
            expected: Any = () if before is _ABSENT else (before,)
            wanted: Any = replacement
            if glue.exchange(self._message, self._field.number, expected, wanted, key):
                return before

    def _no_key(self, key: K) -> KeyError:
        return KeyError(f"{self._field.label} has no key {key!r}")

    def __delitem__(self, key: K) -> None:
        if not glue.erase(self._message, self._field.number, key):
            raise self._no_key(key)

    def setdefault(self, key: K, default: Any = None) -> V:
        """Give the key's value, after inserting a copy of `default` if the map lacks the key."""
        message, number = self._message, self._field.number
        inserted = False
        try:
            while (value := self.get(key, _ABSENT)) is _ABSENT:
                inserted = glue.exchange(message, number, (), (self._accepted(default),), key)
        except MemoryError:  # none was left for a pointer to the new value
            if inserted:
                glue.erase(message, number, key)
            raise
        return value

    def update(self, other: Any = (), /, **more: V) -> None:
        """Set all the entries or, if a key or value is refused, none."""
        entries = dict(other, **more)
        accepted = map(self._accepted, entries.values())
        put_entries(self._message, self._field, zip(entries, accepted, strict=True))

    def pop(self, key: K, default: Any = _ABSENT) -> Any:
        """Remove a key, and give a copy of its value. Pointers to the old value go stale.

        If the map lacks the key, it gives `default` or, with none, raises KeyError.
        """
        value = self._replace(key) if key in self else _ABSENT
        if value is _ABSENT and default is _ABSENT:
            raise self._no_key(key)
        return default if value is _ABSENT else value

    def popitem(self) -> tuple[K, V]:
        """Remove the first key, and give it with a copy of its value, or raise KeyError."""
        while True:
            try:
                (key,) = glue.key_at(self._message, self._field.number, 0)
            except IndexError:
                raise KeyError(f"{self._field.label} is empty") from None
            if (value := self._replace(key)) is not _ABSENT:
                return key, value

    def _put(self, key: K, value: V) -> V | None:
        before = self._replace(key, self._accepted(value))
        return None if before is _ABSENT else before

    def clear(self) -> None:
        """Remove every entry. Pointers to the values go stale."""
        lib.tfn_clear_field(self._message._handle, self._field.number)
