"""A map's entries as messages, which is how access by descriptor sees them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfnative._core import glue
from tfnative._core.getters import guard_getters
from tfnative.java._descriptors import Descriptor, FieldDescriptor
from tfnative.java._object import JavaObject
from tfnative.java._registry import java_classes
from tfnative.java._values import acceptor, reader

if TYPE_CHECKING:
    from typing_extensions import Self


@guard_getters
class _EntryOrBuilder(JavaObject):
    """A key and an immutable value. C++'s maps have no entry objects to point at."""

    __slots__ = ("_key", "_map", "_owner_class", "_value")

    def __init__(self, owner_class: Any, map_field: FieldDescriptor, key: Any, value: Any) -> None:
        self._owner_class, self._map, self._key, self._value = owner_class, map_field, key, value

    def getKey(self) -> Any:
        """Give the entry's key."""
        return self._key

    def getValue(self) -> Any:
        """Give the entry's value."""
        return self._value

    def getDescriptorForType(self) -> Descriptor:
        """Give the descriptor of the map's entry type."""
        return self._map.getMessageType()

    def getAllFields(self) -> dict[FieldDescriptor, Any]:
        """Give the key and the value, by their fields' descriptors."""
        return {field: self.getField(field) for field in self.getDescriptorForType().getFields()}

    def getField(self, field: FieldDescriptor) -> Any:
        """Give the key or the value, whichever the descriptor names."""
        return self._key if self._is_key(field) else self._value

    def isInitialized(self) -> bool:
        """Give True, because an entry has no required field."""
        return True

    def _is_key(self, field: FieldDescriptor) -> bool:
        if field not in self.getDescriptorForType().getFields():
            raise ValueError(f"{field} is not a field of {self.getDescriptorForType()}")
        return field.getNumber() == 1

    def __repr__(self) -> str:
        return f"<{self.getDescriptorForType().getName()} {self._key!r}: {self._value!r}>"


class MapEntryBuilder(_EntryOrBuilder):
    """Builds an entry for `addRepeatedField`. `newBuilderForField` of a map gives one."""

    __slots__ = ()

    def setKey(self, key: Any) -> Self:
        """Set the key."""
        return self._set(key, self._value)

    def setValue(self, value: Any) -> Self:
        """Set the value."""
        return self._set(self._key, value)

    def clearKey(self) -> Self:
        """Set the key to its default."""
        return self.setKey(empty_entry(self._owner_class, self._map)._key)

    def clearValue(self) -> Self:
        """Set the value to its default."""
        return self.setValue(empty_entry(self._owner_class, self._map)._value)

    def setField(self, field: FieldDescriptor, value: Any) -> Self:
        """Set the key or the value, whichever the descriptor names."""
        return self.setKey(value) if self._is_key(field) else self.setValue(value)

    def clearField(self, field: FieldDescriptor) -> Self:
        """Set the key or the value to its default, whichever the descriptor names."""
        return self.clearKey() if self._is_key(field) else self.clearValue()

    def newBuilderForField(self, field: FieldDescriptor) -> Any:
        """Make a builder of the value's type. It raises TypeError unless that is a message."""
        self._is_key(field)
        field.getMessageType()  # refuses any other field
        return java_classes[field._info.value_id].newBuilder()

    def build(self) -> MapEntry:
        """Give the immutable entry."""
        return MapEntry(self._owner_class, self._map, self._key, self._value)

    buildPartial = build

    def _set(self, key: Any, value: Any) -> Self:
        # A trip through a real map checks both, and makes them immutable.
        info, trial = self._map._info, self._owner_class.newBuilder()
        accept = acceptor(info)
        glue.put(trial, info.number, accept(value) if accept else value, key)
        [self._key] = glue.get_all(trial, info.number)
        self._value = reader(info)(trial, key)
        return self


class MapEntry(_EntryOrBuilder):
    """An immutable entry of a map, as `getField` and `getRepeatedField` give it."""

    __slots__ = ()

    Builder = MapEntryBuilder

    def toBuilder(self) -> MapEntryBuilder:
        """Make a builder that starts with this key and value."""
        return MapEntryBuilder(self._owner_class, self._map, self._key, self._value)

    def newBuilderForType(self) -> MapEntryBuilder:
        """Make a builder of an empty entry of the same map."""
        return empty_entry(self._owner_class, self._map).toBuilder()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MapEntry):
            return NotImplemented
        return (self._map, self._key, self._value) == (other._map, other._key, other._value)

    def __hash__(self) -> int:
        return hash((self._key, self._value))


def empty_entry(owner_class: Any, map_field: FieldDescriptor) -> MapEntry:
    key, value = map_field.getMessageType().getFields()
    if map_field._info.value_type == "message":
        empty = java_classes[map_field._info.value_id]._default
    else:
        empty = value.getDefaultValue()
    return MapEntry(owner_class, map_field, key.getDefaultValue(), empty)


def key_and_value(map_field: FieldDescriptor, entry: object) -> tuple[Any, Any]:
    if not isinstance(entry, _EntryOrBuilder) or entry._map is not map_field:
        raise TypeError(f"{map_field} takes its own entries, not {entry!r:.80}")
    return entry._key, entry._value
