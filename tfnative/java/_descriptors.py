"""Java's descriptors, over what the library says about its types. There is one object for each."""

from __future__ import annotations

from enum import Enum
from typing import Any, NamedTuple

from tfnative._schema import info as schema
from tfnative._schema import naming
from tfnative._schema.info import MAP, SINGULAR, FieldInfo
from tfnative._schema.registry import LazyTable
from tfnative.java._bytes import ByteString
from tfnative.java._object import JavaObject

_JAVA_TYPES = {"bool": "BOOLEAN", "bytes": "BYTE_STRING"}
_DEFAULTS = {"BOOLEAN": False, "BYTE_STRING": ByteString.EMPTY, "STRING": "", "INT": 0, "LONG": 0}


class FileDescriptor(NamedTuple):
    name: str
    package: str

    def getName(self) -> str:
        return self.name

    def getPackage(self) -> str:
        return self.package


class _Named(JavaObject):
    def __init__(self, full_name: str) -> None:
        self._full_name = full_name
        self._scope, _, self._name = full_name.rpartition(".")

    def getName(self) -> str:
        return self._name

    def getFullName(self) -> str:
        return self._full_name

    def __str__(self) -> str:
        return self._full_name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._full_name}>"


class _NamedType(_Named):
    def getContainingType(self) -> Descriptor | None:
        names = schema.type_names()
        return descriptors[names.index(self._scope)] if self._scope in names else None


class EnumValueDescriptor(_Named):
    def __init__(self, enum: EnumDescriptor, name: str, number: int, index: int) -> None:
        super().__init__(f"{enum._full_name}.{name}")
        self._enum, self._number, self._index = enum, number, index

    def getNumber(self) -> int:
        return self._number

    def getIndex(self) -> int:
        return self._index

    def getType(self) -> EnumDescriptor:
        return self._enum

    def __str__(self) -> str:
        return self._name

    # Those of unknown numbers are made on demand, so identity would not do.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, EnumValueDescriptor) and self._full_name == other._full_name

    def __hash__(self) -> int:
        return hash(self._full_name)


class EnumDescriptor(_NamedType):
    def __init__(self, enum_id: int) -> None:
        super().__init__(schema.enum_names()[enum_id])
        self._values = [
            EnumValueDescriptor(self, name, number, index)
            for index, (name, number) in enumerate(schema.enum_values(enum_id).items())
        ]

    def getValues(self) -> list[EnumValueDescriptor]:
        return list(self._values)

    def findValueByName(self, name: str) -> EnumValueDescriptor | None:
        return next((value for value in self._values if value._name == name), None)

    def findValueByNumber(self, number: int) -> EnumValueDescriptor | None:
        return next((value for value in self._values if value._number == number), None)

    def findValueByNumberCreatingIfUnknown(self, number: int) -> EnumValueDescriptor:
        unknown = f"UNKNOWN_ENUM_VALUE_{self._name}_{number}"
        return self.findValueByNumber(number) or EnumValueDescriptor(self, unknown, number, -1)


class FieldDescriptor(_Named):
    JavaType = Enum("JavaType", "INT LONG FLOAT DOUBLE BOOLEAN STRING BYTE_STRING ENUM MESSAGE")
    Type = Enum(
        "Type",
        "DOUBLE FLOAT INT64 UINT64 INT32 FIXED64 FIXED32 BOOL STRING GROUP MESSAGE BYTES UINT32 "
        "ENUM SFIXED32 SFIXED64 SINT32 SINT64",
    )

    def __init__(self, owner: Descriptor, info: FieldInfo, index: int) -> None:
        super().__init__(f"{owner._full_name}.{info.name}")
        self._owner, self._info, self._index = owner, info, index
        self._entry = _entry_descriptor(owner, info) if info.cardinality == MAP else None

    def getNumber(self) -> int:
        return self._info.number

    def getIndex(self) -> int:
        return self._index

    def getJsonName(self) -> str:
        return self._info.json_name

    def getType(self) -> FieldDescriptor.Type:
        return self.Type["MESSAGE" if self._entry else self._info.value_type.upper()]

    def getJavaType(self) -> FieldDescriptor.JavaType:
        name = self.getType().name
        sized = {"32": "INT", "64": "LONG"}.get(name[-2:], name)
        return self.JavaType[_JAVA_TYPES.get(name.lower(), sized)]

    def isRepeated(self) -> bool:
        return self._info.cardinality != SINGULAR

    def isOptional(self) -> bool:
        return not self.isRepeated()

    def isRequired(self) -> bool:
        return False

    def isExtension(self) -> bool:
        return False

    def isMapField(self) -> bool:
        return self._entry is not None

    def hasPresence(self) -> bool:
        return self._info.has_presence

    def getContainingType(self) -> Descriptor:
        return self._owner

    def getContainingOneof(self) -> OneofDescriptor | None:
        return next((one for one in self._owner._oneofs if self in one._fields), None)

    def getMessageType(self) -> Descriptor:
        if self.getType() is not self.Type.MESSAGE:
            raise TypeError(f"{self._info.label} does not hold messages")
        return self._entry or descriptors[self._info.value_id]

    def getEnumType(self) -> EnumDescriptor:
        if self.getType() is not self.Type.ENUM:
            raise TypeError(f"{self._info.label} does not hold an enum")
        return enum_descriptors[self._info.value_id]

    def getDefaultValue(self) -> Any:
        kind = self.getJavaType().name
        if kind == "MESSAGE":
            raise TypeError(f"{self._info.label} holds messages, which have no default value")
        if self.isRepeated():
            return []
        return self.getEnumType()._values[0] if kind == "ENUM" else _DEFAULTS.get(kind, 0.0)


class OneofDescriptor(_Named):
    def __init__(self, owner: Descriptor, name: str, index: int) -> None:
        super().__init__(f"{owner._full_name}.{name}")
        self._owner, self._index = owner, index
        self._fields = [field for field in owner._fields if field._info.oneof == name]

    def getIndex(self) -> int:
        return self._index

    def getContainingType(self) -> Descriptor:
        return self._owner

    def getFields(self) -> list[FieldDescriptor]:
        return list(self._fields)

    def getFieldCount(self) -> int:
        return len(self._fields)

    def getField(self, index: int) -> FieldDescriptor:
        return self._fields[index]


class Descriptor(_NamedType):
    def __init__(self, full_name: str, fields: list[FieldInfo], file: FileDescriptor) -> None:
        super().__init__(full_name)
        self._file = file
        self._fields = [FieldDescriptor(self, info, index) for index, info in enumerate(fields)]
        oneofs = dict.fromkeys(info.oneof for info in fields if info.oneof)
        self._oneofs = [OneofDescriptor(self, name, index) for index, name in enumerate(oneofs)]

    def getFile(self) -> FileDescriptor:
        return self._file

    def getFields(self) -> list[FieldDescriptor]:
        return list(self._fields)

    def getOneofs(self) -> list[OneofDescriptor]:
        return list(self._oneofs)

    # The oneofs that protoc invents for `optional` fields are in neither.
    getRealOneofs = getOneofs

    def getNestedTypes(self) -> list[Descriptor]:
        ids = schema.members_of(self._full_name, schema.type_names()).values()
        entries = [field._entry for field in self._fields if field._entry]
        return [descriptors[type_id] for type_id in ids] + entries

    def getEnumTypes(self) -> list[EnumDescriptor]:
        ids = schema.members_of(self._full_name, schema.enum_names()).values()
        return [enum_descriptors[enum_id] for enum_id in ids]

    def findFieldByName(self, name: str) -> FieldDescriptor | None:
        return next((field for field in self._fields if field._name == name), None)

    def findFieldByNumber(self, number: int) -> FieldDescriptor | None:
        return next((field for field in self._fields if field._info.number == number), None)

    def findNestedTypeByName(self, name: str) -> Descriptor | None:
        return next((nested for nested in self.getNestedTypes() if nested._name == name), None)

    def findEnumTypeByName(self, name: str) -> EnumDescriptor | None:
        return next((enum for enum in self.getEnumTypes() if enum._name == name), None)


class Descriptors:
    """Java's name for the scope of the descriptor classes."""

    Descriptor = Descriptor
    EnumDescriptor = EnumDescriptor
    EnumValueDescriptor = EnumValueDescriptor
    FieldDescriptor = FieldDescriptor
    FileDescriptor = FileDescriptor
    OneofDescriptor = OneofDescriptor


def _entry_descriptor(owner: Descriptor, field: FieldInfo) -> Descriptor:
    value = field._replace(name="value", json_name="value", number=2, cardinality=SINGULAR)
    value = value._replace(key_type="", has_presence=field.value_type == "message")
    key = value._replace(name="key", json_name="key", number=1, has_presence=False)
    key = key._replace(value_type=field.key_type, value_id=-1)
    full_name = f"{owner._full_name}.{naming.camel_case(field.name)}Entry"
    return Descriptor(full_name, [key, value], owner._file)


def _descriptor(type_id: int) -> Descriptor:
    info = schema.type_info(type_id)
    file = FileDescriptor(info.file, info.package)
    return Descriptor(info.full_name, list(info.fields.values()), file)


descriptors: LazyTable[Descriptor] = LazyTable()
descriptors.make = _descriptor
enum_descriptors: LazyTable[EnumDescriptor] = LazyTable()
enum_descriptors.make = EnumDescriptor
