"""Descriptors of the schema, with the methods of their C++ namesakes.

Each is made once, so they compare by identity. A `Find…` method gives None if nothing matches.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, TypeVar

from tfnative._core import Buffer, lib, wrap
from tfnative._core.numbers import in_range
from tfnative._schema import info as schema

_T = TypeVar("_T")
_N = TypeVar("_N", bound="_Named")
_Json = dict[str, Any]

_CPP_TYPES = (
    *("", "int32", "int64", "uint32", "uint64", "double", "float", "bool", "enum", "string"),
    "message",
)
_STORED_AS = {
    "sint32": "int32",
    "sfixed32": "int32",
    "sint64": "int64",
    "sfixed64": "int64",
    "fixed32": "uint32",
    "fixed64": "uint64",
    "bytes": "string",
    "group": "message",
}


def _at(items: Sequence[_T], index: int) -> _T:
    return items[in_range("index", index, 0, len(items) - 1)]


def _named(items: Sequence[_N], name: str) -> _N | None:
    return next((item for item in items if item.name() == name), None)


class _Named:
    def __init__(self, source: _Json, index: int, scope: _Scope) -> None:
        self._source, self._index, self._scope = source, index, scope

    def name(self) -> str:
        return str(self._source["name"])

    def full_name(self) -> str:
        return f"{self._scope._prefix()}.{self.name()}"

    def index(self) -> int:
        """The place among its siblings, in the order of declaration."""
        return self._index

    def file(self) -> FileDescriptor:
        return self._scope.file()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.full_name()}>"


class _Scope:
    """A file or a message type, either of which may declare types."""

    def _declare(self, messages: list[_Json], enums: list[_Json]) -> None:
        self._messages = [Descriptor(source, i, self) for i, source in enumerate(messages)]
        self._enums = [EnumDescriptor(source, i, self) for i, source in enumerate(enums)]

    def _prefix(self) -> str:
        raise NotImplementedError

    def _find(self, full_name: str) -> Any:
        for declared in (*self._messages, *self._enums):
            if declared.full_name() == full_name:
                return declared
            if isinstance(declared, _Scope) and full_name.startswith(declared.full_name() + "."):
                return declared._find(full_name)
        return None

    def file(self) -> FileDescriptor:
        raise NotImplementedError

    def enum_type_count(self) -> int:
        return len(self._enums)

    def enum_type(self, index: int) -> EnumDescriptor:
        return _at(self._enums, index)

    def FindEnumTypeByName(self, name: str) -> EnumDescriptor | None:
        return _named(self._enums, name)

    def FindEnumValueByName(self, name: str) -> EnumValueDescriptor | None:
        return _named([value for enum in self._enums for value in enum._values], name)


class FileDescriptor(_Scope):
    """A .proto file."""

    def __init__(self, name: str) -> None:
        text = memoryview(wrap(Buffer, lib.tfn_private_describe_file(name.encode())))
        self._source = source = json.loads(text.tobytes())
        self._declare(source.get("messageType", []), source.get("enumType", []))

    def _prefix(self) -> str:
        return self.package()

    def _resolve(self, full_name: str) -> Any:
        """A type that is declared here, or in a file that this one imports."""
        imported = (_file(name)._resolve(full_name) for name in self._source.get("dependency", []))
        return self._find(full_name) or next(filter(None, imported), None)

    def file(self) -> FileDescriptor:
        return self

    def name(self) -> str:
        return str(self._source["name"])

    def package(self) -> str:
        return str(self._source["package"])

    def dependency_count(self) -> int:
        return len(self._source.get("dependency", []))

    def dependency(self, index: int) -> FileDescriptor:
        return _file(_at(self._source.get("dependency", []), index))

    def message_type_count(self) -> int:
        return len(self._messages)

    def message_type(self, index: int) -> Descriptor:
        return _at(self._messages, index)

    def FindMessageTypeByName(self, name: str) -> Descriptor | None:
        return _named(self._messages, name)

    def __repr__(self) -> str:
        return f"<FileDescriptor {self.name()}>"


class Descriptor(_Named, _Scope):
    """A message type."""

    def __init__(self, source: _Json, index: int, scope: _Scope) -> None:
        super().__init__(source, index, scope)
        self._declare(source.get("nestedType", []), source.get("enumType", []))
        self._fields = [FieldDescriptor(f, i, self) for i, f in enumerate(source.get("field", []))]
        self._oneofs = [
            OneofDescriptor(oneof, i, self) for i, oneof in enumerate(source.get("oneofDecl", []))
        ]

    def _prefix(self) -> str:
        return self.full_name()

    def _is_map_entry(self) -> bool:
        return bool(self._source.get("options", {}).get("mapEntry"))

    def containing_type(self) -> Descriptor | None:
        return self._scope if isinstance(self._scope, Descriptor) else None

    def field_count(self) -> int:
        return len(self._fields)

    def field(self, index: int) -> FieldDescriptor:
        return _at(self._fields, index)

    def FindFieldByName(self, name: str) -> FieldDescriptor | None:
        return _named(self._fields, name)

    def FindFieldByNumber(self, number: int) -> FieldDescriptor | None:
        return next((field for field in self._fields if field.number() == number), None)

    def oneof_decl_count(self) -> int:
        return len(self._oneofs)

    def real_oneof_decl_count(self) -> int:
        """Without the oneofs that stand for proto3's `optional` fields, which come last."""
        return sum(oneof.field(0).real_containing_oneof() is not None for oneof in self._oneofs)

    def oneof_decl(self, index: int) -> OneofDescriptor:
        return _at(self._oneofs, index)

    def FindOneofByName(self, name: str) -> OneofDescriptor | None:
        return _named(self._oneofs, name)

    def nested_type_count(self) -> int:
        return len(self._messages)

    def nested_type(self, index: int) -> Descriptor:
        return _at(self._messages, index)

    def FindNestedTypeByName(self, name: str) -> Descriptor | None:
        return _named(self._messages, name)

    def map_key(self) -> FieldDescriptor | None:
        """None unless this is the entry type of a map."""
        return self._fields[0] if self._is_map_entry() else None

    def map_value(self) -> FieldDescriptor | None:
        return self._fields[1] if self._is_map_entry() else None


class FieldDescriptor(_Named):
    """A field. A map is a repeated field of entries, each with a `key` and a `value`."""

    TYPE_DOUBLE, TYPE_FLOAT, TYPE_INT64, TYPE_UINT64, TYPE_INT32, TYPE_FIXED64 = range(1, 7)
    TYPE_FIXED32, TYPE_BOOL, TYPE_STRING, TYPE_GROUP, TYPE_MESSAGE, TYPE_BYTES = range(7, 13)
    TYPE_UINT32, TYPE_ENUM, TYPE_SFIXED32, TYPE_SFIXED64, TYPE_SINT32, TYPE_SINT64 = range(13, 19)
    CPPTYPE_INT32, CPPTYPE_INT64, CPPTYPE_UINT32, CPPTYPE_UINT64, CPPTYPE_DOUBLE = range(1, 6)
    CPPTYPE_FLOAT, CPPTYPE_BOOL, CPPTYPE_ENUM, CPPTYPE_STRING, CPPTYPE_MESSAGE = range(6, 11)
    LABEL_OPTIONAL, LABEL_REQUIRED, LABEL_REPEATED = range(1, 4)

    _scope: Descriptor
    _resolved: Any = None

    def _named_type(self, kind: int) -> Any:
        if self.cpp_type() != kind:
            return None
        if self._resolved is None:
            self._resolved = self.file()._resolve(self._source["typeName"].removeprefix("."))
        return self._resolved

    def containing_type(self) -> Descriptor:
        return self._scope

    def json_name(self) -> str:
        return str(self._source["jsonName"])

    def number(self) -> int:
        return int(self._source["number"])

    def type(self) -> int:
        return int(self._source["type"])

    def type_name(self) -> str:
        return schema.PROTO_TYPES[self.type()]

    def cpp_type(self) -> int:
        return _CPP_TYPES.index(self.cpp_type_name())

    def cpp_type_name(self) -> str:
        return _STORED_AS.get(self.type_name(), self.type_name())

    def label(self) -> int:
        return int(self._source["label"])

    def is_required(self) -> bool:
        return self.label() == self.LABEL_REQUIRED

    def is_optional(self) -> bool:
        return self.label() == self.LABEL_OPTIONAL

    def is_repeated(self) -> bool:
        return self.label() == self.LABEL_REPEATED

    def is_map(self) -> bool:
        entry = self.message_type()
        return entry is not None and entry._is_map_entry()

    def is_packed(self) -> bool:
        if not self.is_repeated() or self.cpp_type_name() in ("string", "message"):
            return False
        return bool(self._source.get("options", {}).get("packed", self._is_proto3()))

    def _is_proto3(self) -> bool:
        return bool(self.file()._source.get("syntax") == "proto3")

    def has_presence(self) -> bool:
        explicit = self.cpp_type() == self.CPPTYPE_MESSAGE or "oneofIndex" in self._source
        return not self.is_repeated() and (explicit or not self._is_proto3())

    def message_type(self) -> Descriptor | None:
        return self._named_type(self.CPPTYPE_MESSAGE)  # type: ignore[no-any-return]

    def enum_type(self) -> EnumDescriptor | None:
        return self._named_type(self.CPPTYPE_ENUM)  # type: ignore[no-any-return]

    def containing_oneof(self) -> OneofDescriptor | None:
        index = self._source.get("oneofIndex")
        return None if index is None else self._scope.oneof_decl(index)

    def real_containing_oneof(self) -> OneofDescriptor | None:
        return None if self._source.get("proto3Optional") else self.containing_oneof()


class OneofDescriptor(_Named):
    """A oneof."""

    _scope: Descriptor

    def _members(self) -> list[FieldDescriptor]:
        return [field for field in self._scope._fields if field.containing_oneof() is self]

    def containing_type(self) -> Descriptor:
        return self._scope

    def field_count(self) -> int:
        return len(self._members())

    def field(self, index: int) -> FieldDescriptor:
        return _at(self._members(), index)


class EnumDescriptor(_Named):
    """An enum type."""

    def __init__(self, source: _Json, index: int, scope: _Scope) -> None:
        super().__init__(source, index, scope)
        self._values = [EnumValueDescriptor(v, i, self) for i, v in enumerate(source["value"])]

    def containing_type(self) -> Descriptor | None:
        return self._scope if isinstance(self._scope, Descriptor) else None

    def value_count(self) -> int:
        return len(self._values)

    def value(self, index: int) -> EnumValueDescriptor:
        return _at(self._values, index)

    def FindValueByName(self, name: str) -> EnumValueDescriptor | None:
        return _named(self._values, name)

    def FindValueByNumber(self, number: int) -> EnumValueDescriptor | None:
        return next((value for value in self._values if value.number() == number), None)


class EnumValueDescriptor(_Named):
    """One value of an enum. As in C++, its full name makes it a sibling of the enum."""

    def __init__(self, source: _Json, index: int, enum: EnumDescriptor) -> None:
        super().__init__(source, index, enum._scope)
        self._enum = enum

    def number(self) -> int:
        return int(self._source["number"])

    def type(self) -> EnumDescriptor:
        return self._enum


_files: dict[str, FileDescriptor] = {}


def _file(name: str) -> FileDescriptor:
    return _files.get(name) or _files.setdefault(name, FileDescriptor(name))


def descriptor_of(info: schema.TypeInfo) -> Descriptor:
    return _file(info.file)._find(info.full_name)  # type: ignore[no-any-return]
