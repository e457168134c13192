"""Live mappings over map fields."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from tfnative._core import abi, glue
from tfnative._messages.assign import field_value
from tfnative._messages.field import LiveField
from tfnative._messages.mapping import FieldMapping, MutableFieldMapping
from tfnative._schema.registry import message_classes

if TYPE_CHECKING:
    import numpy as np

K = TypeVar("K")
V = TypeVar("V")

_EMPTY = {"string": "", "bytes": b"", "bool": False}


class MapField(LiveField, FieldMapping[K, V]):
    """A read-only mapping that always shows the field's current entries, in key order."""

    __slots__ = ()

    if TYPE_CHECKING:

        def __getitem__(self, key: K | np.integer[Any]) -> V: ...
        def __iter__(self) -> Iterator[K]: ...

    def _contents(self) -> str:
        return f"keys {reprlib.repr(list(self))}"


class MutableMapField(MapField[K, V], MutableFieldMapping[K, V]):
    """A dict-like view of a map field. Reading never inserts, and messages are copied in."""

    __slots__ = ()

    _flags = 0

    def _accepted(self, value: Any) -> Any:
        return field_value(self._field, value)

    def __setitem__(self, key: K | np.integer[Any], value: V | np.generic) -> None:
        field = self._field
        entry = key, field_value(field, value)
        glue.put_all(self._message, field.number, abi.TFN_PRIVATE_BY_ITEM, entry)

    def get_or_create(self, key: K) -> V:
        """C++'s `map[key]`: the value, after inserting an empty one if there is none."""
        field = self._field
        if field.value_type != "message":
            return self.setdefault(key, _EMPTY.get(field.value_type, 0))
        cls: Any = message_classes[field.value_id]
        return glue.child(self._message, field.number, cls, abi.TFN_CREATE, key)  # type: ignore[no-any-return]
