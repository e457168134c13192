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
    name: str
    package: str

    def getName(self) -> str:
        return self.name

    def getPackage(self) -> str:
        return self.package


@guard_getters
class _Named(JavaObject, Described):
    def getName(self) -> str:
        return self._short_name

    def getFullName(self) -> str:
        return self._plain_name

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._key = state["_full_name"]  # from a pickle of version 1

    def __str__(self) -> str:
        return self._plain_name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._plain_name}>"


@guard_getters
class EnumValueDescriptor(JavaObject):
    """Those of unknown numbers are made on demand, so these compare by name."""

    def __init__(self, enum: EnumDescriptor, name: str, number: int, index: int) -> None:
        self._enum, self._name, self._number, self._index = enum, name, number, index
        self._full_name = f"{enum.getFullName()}.{name}"

    def getName(self) -> str:
        return self._name

    def getFullName(self) -> str:
        return self._full_name

    def getNumber(self) -> int:
        return self._number

    def getIndex(self) -> int:
        return self._index

    def getType(self) -> EnumDescriptor:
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
    @cached_property
    def _values(self) -> list[EnumValueDescriptor]:
        values = enumerate(self._info.values.items())
        return [EnumValueDescriptor(self, name, number, index) for index, (name, number) in values]

    def getContainingType(self) -> Descriptor | None:
        return Descriptor(self._info.containing_type) if self._info.containing_type else None

    def getValues(self) -> JavaList[EnumValueDescriptor]:
        return JavaList(self._values)

    def findValueByName(self, name: str) -> EnumValueDescriptor | None:
        return first(self._values, EnumValueDescriptor.getName, name)

    def findValueByNumber(self, number: int) -> EnumValueDescriptor | None:
        return first(self._values, EnumValueDescriptor.getNumber, number)

    def findValueByNumberCreatingIfUnknown(self, number: int) -> EnumValueDescriptor:
        unknown = f"UNKNOWN_ENUM_VALUE_{self.getName()}_{number}"
        return self.findValueByNumber(number) or EnumValueDescriptor(self, unknown, number, -1)


@guard_getters
class FieldDescriptor(_Named, DescribedField):
    JavaType = Enum("JavaType", "INT LONG FLOAT DOUBLE BOOLEAN STRING BYTE_STRING ENUM MESSAGE")
    Type = Enum(
        "Type",
        "DOUBLE FLOAT INT64 UINT64 INT32 FIXED64 FIXED32 BOOL STRING GROUP MESSAGE BYTES UINT32 "
        "ENUM SFIXED32 SFIXED64 SINT32 SINT64",
    )

    def getNumber(self) -> int:
        return self._info.number

    def getIndex(self) -> int:
        return self._info.position

    def getJsonName(self) -> str:
        return self._info.json_name

    def getType(self) -> FieldDescriptor.Type:
        return self.Type(self._info.type_number)

    def getJavaType(self) -> FieldDescriptor.JavaType:
        name = self.getType().name
        sized = {"32": "INT", "64": "LONG"}.get(name[-2:], name)
        return self.JavaType[_JAVA_TYPES.get(name.lower(), sized)]

    def isRepeated(self) -> bool:
        return self._info.cardinality != SINGULAR

    def isOptional(self) -> bool:
        return not (self.isRepeated() or self.isRequired())

    def isRequired(self) -> bool:
        return self._info.is_required

    def isExtension(self) -> bool:
        return self._is_extension

    def isMapField(self) -> bool:
        return self._info.cardinality == MAP

    def hasPresence(self) -> bool:
        return self._info.has_presence

    def getContainingType(self) -> Descriptor:
        return Descriptor(self._scope_name)

    def getContainingOneof(self) -> OneofDescriptor | None:
        oneof = self._info.oneof
        return OneofDescriptor(f"{self._scope_name}.{oneof}") if oneof else None

    def getMessageType(self) -> Descriptor:
        if self.getJavaType() is not self.JavaType.MESSAGE:
            raise TypeError(f"{self._info.label} does not hold messages")
        return Descriptor(self._info.named_type)

    def getEnumType(self) -> EnumDescriptor:
        if self.getType() is not self.Type.ENUM:
            raise TypeError(f"{self._info.label} does not hold an enum")
        return EnumDescriptor(self._info.named_type)

    def getDefaultValue(self) -> Any:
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
    def getIndex(self) -> int:
        return self._info

    def getContainingType(self) -> Descriptor:
        return Descriptor(self._scope_name)

    def getFields(self) -> JavaList[FieldDescriptor]:
        return JavaList(map(FieldDescriptor, self._member_names))

    def getFieldCount(self) -> int:
        return len(self._member_names)

    def getField(self, index: int) -> FieldDescriptor:
        return self.getFields()[index]


@guard_getters
class Descriptor(_Named, DescribedType):
    @cached_property
    def _fields(self) -> list[FieldDescriptor]:
        return self._inside(FieldDescriptor, self._info.fields)

    def getFile(self) -> FileDescriptor:
        return FileDescriptor(self._info.file, self._info.package)

    def getContainingType(self) -> Descriptor | None:
        return Descriptor(self._info.containing_type) if self._info.containing_type else None

    def getFields(self) -> JavaList[FieldDescriptor]:
        return JavaList(self._fields)

    def getOneofs(self) -> JavaList[OneofDescriptor]:
        return JavaList(
            self._inside(OneofDescriptor, self._info.oneofs[: self._info.real_oneof_count])
        )

    # The oneofs that protoc invents for `optional` fields are in neither.
    getRealOneofs = getOneofs

    def getNestedTypes(self) -> JavaList[Descriptor]:
        return JavaList(map(Descriptor, self._info.types))

    def getEnumTypes(self) -> JavaList[EnumDescriptor]:
        return JavaList(map(EnumDescriptor, self._info.enums))

    def findFieldByName(self, name: str) -> FieldDescriptor | None:
        return first(self._fields, FieldDescriptor.getName, name)

    def findFieldByNumber(self, number: int) -> FieldDescriptor | None:
        return first(self._fields, FieldDescriptor.getNumber, number)

    def findNestedTypeByName(self, name: str) -> Descriptor | None:
        return first(self.getNestedTypes(), Descriptor.getName, name)

    def findEnumTypeByName(self, name: str) -> EnumDescriptor | None:
        return first(self.getEnumTypes(), EnumDescriptor.getName, name)


class Descriptors:
    """Java's name for the scope of the descriptor classes."""

    Descriptor = Descriptor
    EnumDescriptor = EnumDescriptor
    EnumValueDescriptor = EnumValueDescriptor
    FieldDescriptor = FieldDescriptor
    FileDescriptor = FileDescriptor
    OneofDescriptor = OneofDescriptor
