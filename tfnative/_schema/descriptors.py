"""Descriptors of the schema, with the methods of their C++ namesakes.

Each is made once, so they compare by identity. A `Find…` method gives None if nothing matches.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from tfnative._core.getters import guard_getters
from tfnative._core.numbers import in_range
from tfnative._schema.described import (
    Described,
    DescribedEnum,
    DescribedField,
    DescribedOneof,
    DescribedType,
    first,
)
from tfnative._schema.info import (
    MAP,
    SINGULAR,
    EnumInfo,
    FileInfo,
    TypeInfo,
    enum_named,
    extension_named,
    file_info,
    plain,
)

_T = TypeVar("_T")


def _at(items: Sequence[_T], index: int) -> _T:
    return items[in_range("index", index, 0, len(items) - 1)]


class _Descriptor(Described):
    if not TYPE_CHECKING:

        @cached_property
        def _key(self):
            """Only for one from a pickle of version 1, which has its JSON and its parent."""
            parent = vars(self).get("_enum") or vars(self).get("_scope")
            if parent is None:
                return self._source["name"]
            prefix = parent.package() if isinstance(parent, FileDescriptor) else parent._key
            return f"{prefix}.{self._source['name']}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._plain_name}>"


@guard_getters
class _Named(_Descriptor):
    def name(self) -> str:
        return self._short_name

    def full_name(self) -> str:
        return self._plain_name


@guard_getters
class _Scope:
    """A file or a message type, either of which may declare types."""

    _info: FileInfo | TypeInfo

    def _type_named(self, name: str) -> Descriptor | None:
        return first(map(Descriptor, self._info.types), Descriptor.name, name)

    def enum_type_count(self) -> int:
        return len(self._info.enums)

    def enum_type(self, index: int) -> EnumDescriptor:
        return EnumDescriptor(_at(self._info.enums, index))

    def FindEnumTypeByName(self, name: str) -> EnumDescriptor | None:
        return first(map(EnumDescriptor, self._info.enums), EnumDescriptor.name, name)

    def FindEnumValueByName(self, name: str) -> EnumValueDescriptor | None:
        found = (EnumDescriptor(enum).FindValueByName(name) for enum in self._info.enums)
        return next(filter(None, found), None)


@guard_getters
class FileDescriptor(_Descriptor, _Scope):
    """A .proto file."""

    @cached_property
    def _info(self) -> FileInfo:  # type: ignore[override]
        return file_info(self._key)

    def file(self) -> FileDescriptor:
        return self

    def name(self) -> str:
        return self._plain_name

    def package(self) -> str:
        return self._info.package

    def dependency_count(self) -> int:
        return len(self._info.dependencies)

    def dependency(self, index: int) -> FileDescriptor:
        return FileDescriptor(_at(self._info.dependencies, index))

    def message_type_count(self) -> int:
        return len(self._info.types)

    def message_type(self, index: int) -> Descriptor:
        return Descriptor(_at(self._info.types, index))

    def FindMessageTypeByName(self, name: str) -> Descriptor | None:
        return self._type_named(name)


@guard_getters
class _Declared(_Named):
    """A message type or an enum."""

    _info: TypeInfo | EnumInfo

    def index(self) -> int:
        """The place among its siblings, in the order of declaration."""
        return self._info.position

    def file(self) -> FileDescriptor:
        return FileDescriptor(self._info.file_key)

    def containing_type(self) -> Descriptor | None:
        return Descriptor(self._info.containing_type) if self._info.containing_type else None


@guard_getters
class Descriptor(DescribedType, _Declared, _Scope):  # type: ignore[misc]
    """A message type."""

    @cached_property
    def _all_fields(self) -> list[FieldDescriptor]:
        return self._inside(FieldDescriptor, self._info.fields)

    def field_count(self) -> int:
        return len(self._info.fields)

    def field(self, index: int) -> FieldDescriptor:
        return _at(self._all_fields, index)

    def FindFieldByName(self, name: str) -> FieldDescriptor | None:
        return first(self._all_fields, FieldDescriptor.name, name)

    def FindFieldByNumber(self, number: int) -> FieldDescriptor | None:
        return first(self._all_fields, FieldDescriptor.number, number)

    def oneof_decl_count(self) -> int:
        return len(self._info.oneofs)

    def real_oneof_decl_count(self) -> int:
        """Without the oneofs that stand for proto3's `optional` fields, which come last."""
        return self._info.real_oneof_count

    def oneof_decl(self, index: int) -> OneofDescriptor:
        return _at(self._inside(OneofDescriptor, self._info.oneofs), index)

    def FindOneofByName(self, name: str) -> OneofDescriptor | None:
        return first(self._inside(OneofDescriptor, self._info.oneofs), OneofDescriptor.name, name)

    def nested_type_count(self) -> int:
        return len(self._info.types)

    def nested_type(self, index: int) -> Descriptor:
        return Descriptor(_at(self._info.types, index))

    def FindNestedTypeByName(self, name: str) -> Descriptor | None:
        return self._type_named(name)

    def map_key(self) -> FieldDescriptor | None:
        """None unless this is the entry type of a map."""
        return self.field(0) if self._info.is_map_entry else None

    def map_value(self) -> FieldDescriptor | None:
        return self.field(1) if self._info.is_map_entry else None


@guard_getters
class _Member(_Named):
    def containing_type(self) -> Descriptor:
        return Descriptor(self._scope_name)

    def file(self) -> FileDescriptor:
        return self.containing_type().file()


@guard_getters
class FieldDescriptor(_Member, DescribedField):
    """A field. A map is a repeated field of entries, each with a `key` and a `value`."""

    TYPE_DOUBLE, TYPE_FLOAT, TYPE_INT64, TYPE_UINT64, TYPE_INT32, TYPE_FIXED64 = range(1, 7)
    TYPE_FIXED32, TYPE_BOOL, TYPE_STRING, TYPE_GROUP, TYPE_MESSAGE, TYPE_BYTES = range(7, 13)
    TYPE_UINT32, TYPE_ENUM, TYPE_SFIXED32, TYPE_SFIXED64, TYPE_SINT32, TYPE_SINT64 = range(13, 19)
    CPPTYPE_INT32, CPPTYPE_INT64, CPPTYPE_UINT32, CPPTYPE_UINT64, CPPTYPE_DOUBLE = range(1, 6)
    CPPTYPE_FLOAT, CPPTYPE_BOOL, CPPTYPE_ENUM, CPPTYPE_STRING, CPPTYPE_MESSAGE = range(6, 11)
    LABEL_OPTIONAL, LABEL_REQUIRED, LABEL_REPEATED = range(1, 4)

    def index(self) -> int:
        return self._info.position

    def json_name(self) -> str:
        return self._info.json_name

    def is_extension(self) -> bool:
        return self._is_extension

    def file(self) -> FileDescriptor:
        if self._is_extension:
            return FileDescriptor(extension_named(self._key).file_key)
        return self.containing_type().file()

    def number(self) -> int:
        return self._info.number

    def type(self) -> int:
        return self._info.type_number

    def type_name(self) -> str:
        return self._info.type_name

    def cpp_type(self) -> int:
        return self._info.cpp_type_number

    def cpp_type_name(self) -> str:
        return self._info.cpp_type_name

    def label(self) -> int:
        if self.is_repeated():
            return self.LABEL_REPEATED
        return self.LABEL_REQUIRED if self.is_required() else self.LABEL_OPTIONAL

    def is_required(self) -> bool:
        return self._info.is_required

    def is_optional(self) -> bool:
        return self.label() == self.LABEL_OPTIONAL

    def is_repeated(self) -> bool:
        return self._info.cardinality != SINGULAR

    def is_map(self) -> bool:
        return self._info.cardinality == MAP

    def is_packed(self) -> bool:
        return self._info.is_packed

    def has_presence(self) -> bool:
        return self._info.has_presence

    def message_type(self) -> Descriptor | None:
        holds_messages = self.cpp_type() == self.CPPTYPE_MESSAGE
        return Descriptor(self._info.named_type) if holds_messages else None

    def enum_type(self) -> EnumDescriptor | None:
        holds_enums = self.cpp_type() == self.CPPTYPE_ENUM
        return EnumDescriptor(self._info.named_type) if holds_enums else None

    def containing_oneof(self) -> OneofDescriptor | None:
        index = self._info.oneof_index
        return None if index < 0 else self.containing_type().oneof_decl(index)

    def real_containing_oneof(self) -> OneofDescriptor | None:
        return self.containing_oneof() if self._info.oneof else None


@guard_getters
class OneofDescriptor(_Member, DescribedOneof):
    """A oneof."""

    def index(self) -> int:
        return self._info

    def field_count(self) -> int:
        return len(self._member_names)

    def field(self, index: int) -> FieldDescriptor:
        return FieldDescriptor(_at(self._member_names, index))


@guard_getters
class EnumDescriptor(DescribedEnum, _Declared):  # type: ignore[misc]
    """An enum type."""

    @cached_property
    def _all_values(self) -> list[EnumValueDescriptor]:
        return [EnumValueDescriptor(f"{self._key}.{name}") for name in self._info.values]

    def value_count(self) -> int:
        return len(self._info.values)

    def value(self, index: int) -> EnumValueDescriptor:
        return _at(self._all_values, index)

    def FindValueByName(self, name: str) -> EnumValueDescriptor | None:
        return first(self._all_values, EnumValueDescriptor.name, name)

    def FindValueByNumber(self, number: int) -> EnumValueDescriptor | None:
        return first(self._all_values, EnumValueDescriptor.number, number)


@guard_getters
class EnumValueDescriptor(_Named):
    """One value of an enum."""

    @cached_property
    def _info(self) -> int:
        return enum_named(self._scope_name).values[self._short_name]

    def full_name(self) -> str:
        """As in C++, that of a sibling of the enum."""
        return plain(f"{self.type()._scope_name}.{self._short_name}")

    def index(self) -> int:
        return list(self.type()._info.values).index(self._short_name)

    def file(self) -> FileDescriptor:
        return self.type().file()

    def number(self) -> int:
        return self._info

    def type(self) -> EnumDescriptor:
        return EnumDescriptor(self._scope_name)

    def __repr__(self) -> str:
        return f"<EnumValueDescriptor {self.full_name()}>"
