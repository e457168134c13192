"""Live mappings over map fields."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from tfnative._core import abi, glue
from tfnative._core.getters import guard_getters
from tfnative._messages.assign import field_value
from tfnative._messages.dict_methods import FieldMapping, MutableFieldMapping
from tfnative._messages.field import LiveField
from tfnative._schema.registry import message_classes

if TYPE_CHECKING:
    import numpy as np
    from typing_extensions import Self

    from tfnative._pointer import BytePointer

K = TypeVar("K")
V = TypeVar("V")

_EMPTY = {"string": "", "bytes": b"", "bool": False}


@guard_getters
class MapIterator(Generic[K, V]):
    """C++'s iterator over a map, as JavaCPP has it. It skips keys that have been erased."""

    __slots__ = ("_ahead", "_key", "_map")

    def __init__(self, mapping: MapField[K, V], *key: K) -> None:
        self._map, self._key = mapping, key  # no key at the end
        self._ahead: Iterator[K] | None = None

    def first(self) -> K:
        """Give the entry's key. It raises KeyError at the end of the map."""
        if not self._key:
            raise KeyError(f"the iterator is at the end of {self._map._field.label}")
        return self._key[0]

    def second(self) -> V:
        """Give the entry's value. It raises KeyError at the end of the map."""
        return self._map[self.first()]

    def increment(self) -> Self:
        """Move to the next key, and return this iterator."""
        here: Any = self.first()
        if self._ahead is None:
            self._ahead = iter([key for key in self._map if _ordered(key) > _ordered(here)])
        self._key = next(((key,) for key in self._ahead if key in self._map), ())
        return self

    def equals(self, other: MapIterator[K, V]) -> bool:
        """Say whether both iterators are at the same key, or both are at the end."""
        return self._key == other._key


def _ordered(key: Any) -> Any:
    return key.encode() if isinstance(key, str) else key


@guard_getters
class MapField(LiveField, FieldMapping[K, V]):
    """A read-only mapping that always shows the field's current entries, in key order."""

    __slots__ = ()

    if TYPE_CHECKING:

        def __getitem__(self, key: K | np.integer[Any] | BytePointer) -> V: ...
        def __iter__(self) -> Iterator[K]: ...

    def at(self, key: K | BytePointer) -> V:
        """Give a key's value, or raise KeyError. A message comes as a pointer, with no copy."""
        return self[key]

    def contains(self, key: K | BytePointer) -> bool:
        """Say whether the map has a key."""
        return key in self

    def count(self, key: K | BytePointer) -> int:
        """Give 1 if the map has the key, and 0 if it does not."""
        return int(key in self)

    def find(self, key: K | BytePointer) -> MapIterator[K, V]:
        """Give an iterator at a key, or `end()` if the map lacks the key."""
        if key not in self:
            return self.end()
        is_text = self._field.key_type == "string" and not isinstance(key, str)
        given: Any = key
        plain: Any = bytes(given).decode() if is_text else given
        return MapIterator(self, plain)

    def begin(self) -> MapIterator[K, V]:
        """Give an iterator at the first key, or `end()` if the map is empty."""
        return MapIterator(self, *islice(self, 1))

    def end(self) -> MapIterator[K, V]:
        """Give the iterator that is past the last key."""
        return MapIterator(self)

    def _contents(self) -> str:
        return f"keys {reprlib.repr(list(self))}"


class MutableMapField(MapField[K, V], MutableFieldMapping[K, V]):
    """A dict-like view of a map field. Reading never inserts, and messages are copied in."""

    __slots__ = ()

    _flags = 0

    def _accepted(self, value: Any) -> Any:
        return field_value(self._field, value)

    def __setitem__(
        self, key: K | np.integer[Any] | BytePointer, value: V | np.generic | BytePointer
    ) -> None:
        field = self._field
        entry = key, field_value(field, value)
        glue.put_all(self._message, field.number, abi.TFN_PRIVATE_BY_ITEM, entry)

    def put(self, key: K | BytePointer, value: V | BytePointer) -> Self:
        """Set a key to a copy of `value`, and return the map.

        Pointers into the old value go stale.
        """
        self[key] = value
        return self

    def erase(self, where: K | BytePointer | MapIterator[K, V]) -> int:
        """Remove a key, or the entry at an iterator. Give 1 if it was there, and 0 if not."""
        key = where.first() if isinstance(where, MapIterator) else where
        return int(glue.erase(self._message, self._field.number, key))

    def get_or_create(self, key: K) -> V:
        """Give a key's value, after inserting an empty one if need be, as C++'s `map[key]` does."""
        field = self._field
        if field.value_type != "message":
            return self.setdefault(key, _EMPTY.get(field.value_type, 0))
        cls: Any = message_classes[field.value_id]
        return glue.child(self._message, field.number, cls, abi.TFN_CREATE, key)  # type: ignore[no-any-return]
