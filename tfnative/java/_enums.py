"""Java's enums: IntEnums with its methods, and with UNRECOGNIZED."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING, Any, cast

from tfnative._core.getters import guard_getters
from tfnative._schema import info as schema
from tfnative._schema.clashes import safe_name
from tfnative._schema.registry import int_enum
from tfnative._schema.telling_apart import names_apart
from tfnative._schema.units import LazyTable, table_by_enum
from tfnative.java._descriptors import EnumDescriptor, EnumValueDescriptor
from tfnative.java._object import JavaObject
from tfnative.java._registry import API

if TYPE_CHECKING:
    from typing_extensions import Self

# No field can hold it. Java's own -1 is a real value of several of TensorFlow's enums.
UNRECOGNIZED = 2**31


@guard_getters
class EnumLite(JavaObject, IntEnum):
    """The base class of Java's enums, a oneof's cases included. Each member is an int."""

    @classmethod
    def forNumber(cls, number: int) -> Self | None:
        """Give the member that has this number, or None."""
        found = None if number == UNRECOGNIZED else cls._value2member_map_.get(number)
        return cast("Self | None", found)

    @classmethod
    def valueOf(cls, name: str) -> Self:
        """Give the member that has this name, or raise ValueError."""
        if name not in cls.__members__:
            raise ValueError(f"{cls.__qualname__} has no value named {name!r}")
        return cls[name]

    @classmethod
    def values(cls) -> list[Self]:
        """List the members, in the order of declaration."""
        return list(cls)

    def getNumber(self) -> int:
        """Give the member's number. `UNRECOGNIZED` raises ValueError."""
        if self == UNRECOGNIZED:
            raise ValueError("UNRECOGNIZED has no number: use the accessor that ends in Value")
        return int(self)

    def ordinal(self) -> int:
        """Give the member's index in `values()`."""
        return self.values().index(self)

    def __str__(self) -> str:
        return self.name

    def __format__(self, specification: str) -> str:
        return format(self.name, specification)


@guard_getters
class ProtocolMessageEnum(EnumLite):
    """The base class of a schema's enums. A number with no name reads as `UNRECOGNIZED`."""

    _enum_id: int

    @classmethod
    def getDescriptor(cls) -> EnumDescriptor:
        """Give the enum's descriptor."""
        return EnumDescriptor(schema.enum_key(cls._enum_id))

    @classmethod
    def getDescriptorForType(cls) -> EnumDescriptor:
        """Give the enum's descriptor, as `getDescriptor` does."""
        return cls.getDescriptor()

    @classmethod
    def valueOf(cls, name: str | EnumValueDescriptor) -> Self:
        """Give the member that a name or a value's descriptor stands for, or raise ValueError."""
        if not isinstance(name, EnumValueDescriptor):
            return super().valueOf(name)
        if name.getType() is not cls.getDescriptor():
            ours, theirs = names_apart(schema.enum_key(cls._enum_id), name.getType()._key)
            raise ValueError(f"{name.getName()} is not a value of {ours}, but of {theirs}")
        return cls(UNRECOGNIZED if name.getIndex() < 0 else name.getNumber())

    def getValueDescriptor(self) -> EnumValueDescriptor:
        """Give the member's descriptor. `UNRECOGNIZED` raises ValueError."""
        return self.getDescriptor().findValueByNumberCreatingIfUnknown(self.getNumber())


def make_enum(base: Any, full_name: str, values: dict[str, int]) -> Any:
    return int_enum(full_name, values, base, API)


def _declared_enum(enum_id: int) -> Any:
    values = schema.enum_values(enum_id)
    members = values | {safe_name("UNRECOGNIZED", values): UNRECOGNIZED}
    enum = make_enum(ProtocolMessageEnum, schema.enum_key(enum_id), members)
    enum._enum_id = enum_id
    for name, number in values.items():
        if f"{name}_VALUE" not in values:
            setattr(enum, f"{name}_VALUE", number)
    return enum


java_enums = table_by_enum()
java_enums.make = _declared_enum


class _Members(dict[int, Any]):
    """An enum's members by number, and UNRECOGNIZED for any other."""

    def __missing__(self, number: int) -> Any:
        return self[UNRECOGNIZED]


java_members: LazyTable[int, _Members] = table_by_enum()
java_members.make = lambda enum_id: _Members(java_enums[enum_id]._value2member_map_)
