"""Descriptors of the schema, with the methods of their Java namesakes."""

from __future__ import annotations

from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple

from tfnative._core import Owner, glue, lib, own
from tfnative._core.getters import guard_getters
from tfnative._schema.described import (
    Described,
    DescribedEnum,
    DescribedField,
    DescribedOneof,
    DescribedType,
    first,
)
from tfnative._schema.info import MAP, SINGULAR
from tfnative.java._bytes import ByteString
from tfnative.java._object import JavaObject
from tfnative.java._plain import JavaList

_JAVA_TYPES = {"bool": "BOOLEAN", "bytes": "BYTE_STRING", "group": "MESSAGE"}
_DEFAULTS = {"BOOLEAN": False, "BYTE_STRING": ByteString.EMPTY, "STRING": "", "INT": 0, "LONG": 0}


@guard_getters
class FileDescriptor(NamedTuple):
    """Describes a .proto file, by its `name` and its `package`."""

    name: str
    package: str

    def getName(self) -> str:
        """Give the file's path, as an import names it."""
        return self.name

    def getPackage(self) -> str:
        """Give the file's proto package."""
        return self.package


@guard_getters
class _Named(JavaObject, Described):
    def getName(self) -> str:
        """Give the name without its scope."""
        return self._short_name

    def getFullName(self) -> str:
        """Give the name with its package and enclosing types."""
        return self._plain_name

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._key = state["_full_name"]  # from a pickle of version 1

    def __str__(self) -> str:
        return self._plain_name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._plain_name}>"


@guard_getters
class EnumValueDescriptor(JavaObject):
    """Describes one value of an enum. Two are equal if they have the same enum and name."""

    def __init__(self, enum: EnumDescriptor, name: str, number: int, index: int) -> None:
        self._enum, self._name, self._number, self._index = enum, name, number, index
        self._full_name = f"{enum.getFullName()}.{name}"

    def getName(self) -> str:
        """Give the value's name, such as "DT_FLOAT"."""
        return self._name

    def getFullName(self) -> str:
        """Give the value's name after the enum's full name."""
        return self._full_name

    def getNumber(self) -> int:
        """Give the value's number."""
        return self._number

    def getIndex(self) -> int:
        """Give the value's place in its enum, or -1 for a number that the enum lacks."""
        return self._index

    def getType(self) -> EnumDescriptor:
        """Give the enum that the value belongs to."""
        return self._enum

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"<EnumValueDescriptor {self._full_name}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, EnumValueDescriptor):
            return NotImplemented
        return self._enum is other._enum and self._name == other._name

    def __hash__(self) -> int:
        return hash(self._full_name)


@guard_getters
class EnumDescriptor(_Named, DescribedEnum):
    """Describes an enum type."""

    @cached_property
    def _values(self) -> list[EnumValueDescriptor]:
        values = enumerate(self._info.values.items())
        return [EnumValueDescriptor(self, name, number, index) for index, (name, number) in values]

    def getContainingType(self) -> Descriptor | None:
        """Give the message type that the enum is nested in, or None."""
        return Descriptor(self._info.containing_type) if self._info.containing_type else None

    def getValues(self) -> JavaList[EnumValueDescriptor]:
        """List the enum's values, in the order of declaration."""
        return JavaList(self._values)

    def findValueByName(self, name: str) -> EnumValueDescriptor | None:
        """Give the value that has this name, or None."""
        return first(self._values, EnumValueDescriptor.getName, name)

    def findValueByNumber(self, number: int) -> EnumValueDescriptor | None:
        """Give the first value that has this number, or None."""
        return first(self._values, EnumValueDescriptor.getNumber, number)

    def findValueByNumberCreatingIfUnknown(self, number: int) -> EnumValueDescriptor:
        """Give the value that has this number, or a stand-in if the enum has none."""
        unknown = f"UNKNOWN_ENUM_VALUE_{self.getName()}_{number}"
        return self.findValueByNumber(number) or EnumValueDescriptor(self, unknown, number, -1)


@guard_getters
class FieldDescriptor(_Named, DescribedField):
    """Describes a field. A map is a repeated field of entries, each with a `key` and a `value`."""

    JavaType = Enum("JavaType", "INT LONG FLOAT DOUBLE BOOLEAN STRING BYTE_STRING ENUM MESSAGE")
    Type = Enum(
        "Type",
        "DOUBLE FLOAT INT64 UINT64 INT32 FIXED64 FIXED32 BOOL STRING GROUP MESSAGE BYTES UINT32 "
        "ENUM SFIXED32 SFIXED64 SINT32 SINT64",
    )
    JavaType.__doc__ = "The types that Java holds a field's values in."
    Type.__doc__ = "The types that a .proto file can declare for a field."

    def getNumber(self) -> int:
        """Give the field's number."""
        return self._info.number

    def getIndex(self) -> int:
        """Give the field's place in its message type, in the order of declaration."""
        return self._info.position

    def getJsonName(self) -> str:
        """Give the field's name in JSON."""
        return self._info.json_name

    def getType(self) -> FieldDescriptor.Type:
        """Give the declared type, such as `Type.SINT32`."""
        return self.Type(self._info.type_number)

    def getJavaType(self) -> FieldDescriptor.JavaType:
        """Give the type that Java holds the value in, such as `JavaType.INT`."""
        name = self.getType().name
        sized = {"32": "INT", "64": "LONG"}.get(name[-2:], name)
        return self.JavaType[_JAVA_TYPES.get(name.lower(), sized)]

    def isRepeated(self) -> bool:
        """Say whether the field is repeated, as a map also is."""
        return self._info.cardinality != SINGULAR

    def isOptional(self) -> bool:
        """Say whether the field is neither required nor repeated."""
        return not (self.isRepeated() or self.isRequired())

    def isRequired(self) -> bool:
        """Say whether the field is required."""
        return self._info.is_required

    def isExtension(self) -> bool:
        """Say whether the field is an extension."""
        return self._is_extension

    def isMapField(self) -> bool:
        """Say whether the field is a map."""
        return self._info.cardinality == MAP

    def hasPresence(self) -> bool:
        """Say whether the field tells being unset from holding its default."""
        return self._info.has_presence

    def getContainingType(self) -> Descriptor:
        """Give the message type that has the field. For an extension, it is the extended type."""
        return Descriptor(self._scope_name)

    def getContainingOneof(self) -> OneofDescriptor | None:
        """Give the declared oneof that the field is in, or None."""
        oneof = self._info.oneof
        return OneofDescriptor(f"{self._scope_name}.{oneof}") if oneof else None

    def getMessageType(self) -> Descriptor:
        """Give the type of the field's messages, or raise TypeError. A map gives its entry type."""
        if self.getJavaType() is not self.JavaType.MESSAGE:
            raise TypeError(f"{self._info.label} does not hold messages")
        return Descriptor(self._info.named_type)

    def getEnumType(self) -> EnumDescriptor:
        """Give the field's enum, or raise TypeError if it holds another type."""
        if self.getType() is not self.Type.ENUM:
            raise TypeError(f"{self._info.label} does not hold an enum")
        return EnumDescriptor(self._info.named_type)

    def getDefaultValue(self) -> Any:
        """Give the value that the field has when it is unset. A message field raises TypeError."""
        kind = self.getJavaType().name
        if kind == "MESSAGE":
            raise TypeError(f"{self._info.label} holds messages, which have no default value")
        if self.isRepeated():
            return JavaList()
        if self._info.has_default:
            empty = own(Owner, lib.tfn_default_instance, self.getContainingType()._info.id)
            value: Any = glue.get(empty, self._info.number)
            if kind == "ENUM":
                return self.getEnumType().findValueByNumber(value)
            return ByteString.copyFrom(value) if kind == "BYTE_STRING" else value
        return self.getEnumType()._values[0] if kind == "ENUM" else _DEFAULTS.get(kind, 0.0)


@guard_getters
class OneofDescriptor(_Named, DescribedOneof):
    """Describes a oneof: a set of fields of which at most one is set."""

    def getIndex(self) -> int:
        """Give the oneof's place in its message type."""
        return self._info

    def getContainingType(self) -> Descriptor:
        """Give the message type that has the oneof."""
        return Descriptor(self._scope_name)

    def getFields(self) -> JavaList[FieldDescriptor]:
        """List the oneof's members."""
        return JavaList(map(FieldDescriptor, self._member_names))

    def getFieldCount(self) -> int:
        """Count the oneof's members."""
        return len(self._member_names)

    def getField(self, index: int) -> FieldDescriptor:
        """Give the member at an index."""
        return self.getFields()[index]


@guard_getters
class Descriptor(_Named, DescribedType):
    """Describes a message type. `Cls.getDescriptor()` gives one."""

    @cached_property
    def _fields(self) -> list[FieldDescriptor]:
        return self._inside(FieldDescriptor, self._info.fields)

    def getFile(self) -> FileDescriptor:
        """Give the file that declares the type."""
        return FileDescriptor(self._info.file, self._info.package)

    def getContainingType(self) -> Descriptor | None:
        """Give the message type that this type is nested in, or None."""
        return Descriptor(self._info.containing_type) if self._info.containing_type else None

    def getFields(self) -> JavaList[FieldDescriptor]:
        """List the type's fields, in the order of declaration."""
        return JavaList(self._fields)

    def getOneofs(self) -> JavaList[OneofDescriptor]:
        """List the oneofs, without those that stand for proto3's `optional` fields."""
        return JavaList(
            self._inside(OneofDescriptor, self._info.oneofs[: self._info.real_oneof_count])
        )

    getRealOneofs = getOneofs

    def getNestedTypes(self) -> JavaList[Descriptor]:
        """List the nested message types, with the entry types of maps."""
        return JavaList(map(Descriptor, self._info.types))

    def getEnumTypes(self) -> JavaList[EnumDescriptor]:
        """List the nested enums."""
        return JavaList(map(EnumDescriptor, self._info.enums))

    def findFieldByName(self, name: str) -> FieldDescriptor | None:
        """Give the field that has this name, or None."""
        return first(self._fields, FieldDescriptor.getName, name)

    def findFieldByNumber(self, number: int) -> FieldDescriptor | None:
        """Give the field that has this number, or None."""
        return first(self._fields, FieldDescriptor.getNumber, number)

    def findNestedTypeByName(self, name: str) -> Descriptor | None:
        """Give the nested message type that has this short name, or None."""
        return first(self.getNestedTypes(), Descriptor.getName, name)

    def findEnumTypeByName(self, name: str) -> EnumDescriptor | None:
        """Give the nested enum that has this short name, or None."""
        return first(self.getEnumTypes(), EnumDescriptor.getName, name)


class Descriptors:
    """Java's name for the scope of the descriptor classes."""

    Descriptor = Descriptor
    EnumDescriptor = EnumDescriptor
    EnumValueDescriptor = EnumValueDescriptor
    FieldDescriptor = FieldDescriptor
    FileDescriptor = FileDescriptor
    OneofDescriptor = OneofDescriptor
