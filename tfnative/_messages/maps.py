"""Live mappings over map fields."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any, TypeVar

from tfnative._core import abi, glue, lib
from tfnative._messages.assign import field_value
from tfnative._messages.field import LiveField, detached
from tfnative._schema.registry import message_classes

K = TypeVar("K")
V = TypeVar("V")

_EMPTY = {"string": "", "bytes": b"", "bool": False}
_REQUIRED: Any = object()


class MapField(LiveField, Mapping[K, V]):
    """A read-only mapping that always shows the field's current entries, in key order."""

    __slots__ = ()

    def __getitem__(self, key: K) -> V:
        return self._read(key)  # type: ignore[no-any-return]

    def __contains__(self, key: object) -> bool:
        return glue.has(self._message, self._field.number, key)

    def __iter__(self) -> Iterator[K]:
        return iter(glue.get_all(self._message, self._field.number))

    def _contents(self) -> str:
        return f"keys {reprlib.repr(list(self))}"


class MutableMapField(MapField[K, V], MutableMapping[K, V]):
    """A dict-like view of a map field. Reading never inserts, and messages are copied in."""

    __slots__ = ()

    _flags = 0

    def __setitem__(self, key: K, value: V) -> None:
        glue.put(self._message, self._field.number, field_value(self._field, value), key)

    def __delitem__(self, key: K) -> None:
        if not glue.erase(self._message, self._field.number, key):
            raise KeyError(f"{self._field.label} has no key {key!r}")

    def get_or_create(self, key: K) -> V:
        """C++'s `map[key]`: the value, after inserting an empty one if there is none."""
        field = self._field
        if field.value_type != "message":
            return self.setdefault(key, _EMPTY.get(field.value_type, 0))
        cls: Any = message_classes[field.value_id]
        return glue.child(self._message, field.number, cls, abi.TFN_CREATE, key)  # type: ignore[no-any-return]

    def setdefault(self, key: K, default: Any = None) -> V:
        if key not in self:
            self[key] = default
        return self[key]

    def update(self, other: Any = (), /, **more: V) -> None:
        """Set all the entries or, if a key or value is refused, none."""
        entries = dict(other, **more)
        type_id = lib.tfn_type_of(self._message._handle)
        trial: MutableMapField[Any, Any] = MutableMapField(message_classes[type_id](), self._field)
        for key, value in entries.items():
            trial[key] = value
        for key, value in trial.items():
            self[key] = value

    def pop(self, key: K, default: Any = _REQUIRED) -> Any:
        if default is not _REQUIRED and key not in self:
            return default
        value = detached(self[key])
        del self[key]
        return value

    def popitem(self) -> tuple[K, V]:
        for key in self:
            return key, self.pop(key)
        raise KeyError(f"{self._field.label} is empty")

    def clear(self) -> None:
        lib.tfn_clear_field(self._message._handle, self._field.number)
