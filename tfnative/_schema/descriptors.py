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
        """Give the name without its scope."""
        return self._short_name

    def full_name(self) -> str:
        """Give the name with its package and enclosing types, such as "tensorflow.ApiDef.Arg"."""
        return self._plain_name


@guard_getters
class _Scope:
    """A file or a message type, either of which may declare types."""

    _info: FileInfo | TypeInfo

    def _type_named(self, name: str) -> Descriptor | None:
        return first(map(Descriptor, self._info.types), Descriptor.name, name)

    def enum_type_count(self) -> int:
        """Count the enums that are declared directly in this file or message type."""
        return len(self._info.enums)

    def enum_type(self, index: int) -> EnumDescriptor:
        """Give the enum at an index, in the order of declaration."""
        return EnumDescriptor(_at(self._info.enums, index))

    def FindEnumTypeByName(self, name: str) -> EnumDescriptor | None:
        """Give the enum of this name that is declared directly here, or None."""
        return first(map(EnumDescriptor, self._info.enums), EnumDescriptor.name, name)

    def FindEnumValueByName(self, name: str) -> EnumValueDescriptor | None:
        """Give the value of this name from any enum that is declared directly here, or None."""
        found = (EnumDescriptor(enum).FindValueByName(name) for enum in self._info.enums)
        return next(filter(None, found), None)


@guard_getters
class FileDescriptor(_Descriptor, _Scope):
    """Describes a .proto file. `file()` of any other descriptor gives one."""

    @cached_property
    def _info(self) -> FileInfo:  # type: ignore[override]
        return file_info(self._key)

    def file(self) -> FileDescriptor:
        """Give this file itself."""
        return self

    def name(self) -> str:
        """Give the file's path, as an import names it."""
        return self._plain_name

    def package(self) -> str:
        """Give the file's proto package, such as "tensorflow"."""
        return self._info.package

    def dependency_count(self) -> int:
        """Count the files that this file imports."""
        return len(self._info.dependencies)

    def dependency(self, index: int) -> FileDescriptor:
        """Give the imported file at an index."""
        return FileDescriptor(_at(self._info.dependencies, index))

    def message_type_count(self) -> int:
        """Count the file's top-level message types."""
        return len(self._info.types)

    def message_type(self, index: int) -> Descriptor:
        """Give the top-level message type at an index."""
        return Descriptor(_at(self._info.types, index))

    def FindMessageTypeByName(self, name: str) -> Descriptor | None:
        """Give the top-level message type that has this short name, or None."""
        return self._type_named(name)


@guard_getters
class _Declared(_Named):
    """A message type or an enum."""

    _info: TypeInfo | EnumInfo

    def index(self) -> int:
        """Give the type's place among its siblings, in the order of declaration."""
        return self._info.position

    def file(self) -> FileDescriptor:
        """Give the file that declares the type."""
        return FileDescriptor(self._info.file_key)

    def containing_type(self) -> Descriptor | None:
        """Give the message type that this type is nested in, or None."""
        return Descriptor(self._info.containing_type) if self._info.containing_type else None


@guard_getters
class Descriptor(DescribedType, _Declared, _Scope):  # type: ignore[misc]
    """Describes a message type. `Cls.GetDescriptor()` gives one.

    Each descriptor is made once, so descriptors compare by identity.
    """

    @cached_property
    def _all_fields(self) -> list[FieldDescriptor]:
        return self._inside(FieldDescriptor, self._info.fields)

    def field_count(self) -> int:
        """Count the type's fields, without its extensions."""
        return len(self._info.fields)

    def field(self, index: int) -> FieldDescriptor:
        """Give the field at an index, in the order of declaration."""
        return _at(self._all_fields, index)

    def FindFieldByName(self, name: str) -> FieldDescriptor | None:
        """Give the field that has this name, or None."""
        return first(self._all_fields, FieldDescriptor.name, name)

    def FindFieldByNumber(self, number: int) -> FieldDescriptor | None:
        """Give the field that has this number, or None."""
        return first(self._all_fields, FieldDescriptor.number, number)

    def oneof_decl_count(self) -> int:
        """Count the oneofs, with those that stand for proto3's `optional` fields."""
        return len(self._info.oneofs)

    def real_oneof_decl_count(self) -> int:
        """Count the oneofs, without those that stand for `optional` fields, which come last."""
        return self._info.real_oneof_count

    def oneof_decl(self, index: int) -> OneofDescriptor:
        """Give the oneof at an index."""
        return _at(self._inside(OneofDescriptor, self._info.oneofs), index)

    def FindOneofByName(self, name: str) -> OneofDescriptor | None:
        """Give the oneof that has this name, or None."""
        return first(self._inside(OneofDescriptor, self._info.oneofs), OneofDescriptor.name, name)

    def nested_type_count(self) -> int:
        """Count the nested message types, with the entry types of maps."""
        return len(self._info.types)

    def nested_type(self, index: int) -> Descriptor:
        """Give the nested message type at an index."""
        return Descriptor(_at(self._info.types, index))

    def FindNestedTypeByName(self, name: str) -> Descriptor | None:
        """Give the nested message type that has this short name, or None."""
        return self._type_named(name)

    def map_key(self) -> FieldDescriptor | None:
        """Give the `key` field if this is the entry type of a map, and None otherwise."""
        return self.field(0) if self._info.is_map_entry else None

    def map_value(self) -> FieldDescriptor | None:
        """Give the `value` field if this is the entry type of a map, and None otherwise."""
        return self.field(1) if self._info.is_map_entry else None


@guard_getters
class _Member(_Named):
    def containing_type(self) -> Descriptor:
        """Give the message type that this belongs to. For an extension, it is the extended type."""
        return Descriptor(self._scope_name)

    def file(self) -> FileDescriptor:
        """Give the file that declares this member."""
        return self.containing_type().file()


@guard_getters
class FieldDescriptor(_Member, DescribedField):
    """Describes a field. A map is a repeated field of entries, each with a `key` and a `value`."""

    TYPE_DOUBLE, TYPE_FLOAT, TYPE_INT64, TYPE_UINT64, TYPE_INT32, TYPE_FIXED64 = range(1, 7)
    TYPE_FIXED32, TYPE_BOOL, TYPE_STRING, TYPE_GROUP, TYPE_MESSAGE, TYPE_BYTES = range(7, 13)
    TYPE_UINT32, TYPE_ENUM, TYPE_SFIXED32, TYPE_SFIXED64, TYPE_SINT32, TYPE_SINT64 = range(13, 19)
    CPPTYPE_INT32, CPPTYPE_INT64, CPPTYPE_UINT32, CPPTYPE_UINT64, CPPTYPE_DOUBLE = range(1, 6)
    CPPTYPE_FLOAT, CPPTYPE_BOOL, CPPTYPE_ENUM, CPPTYPE_STRING, CPPTYPE_MESSAGE = range(6, 11)
    LABEL_OPTIONAL, LABEL_REQUIRED, LABEL_REPEATED = range(1, 4)

    def index(self) -> int:
        """Give the field's place in its message type, in the order of declaration."""
        return self._info.position

    def json_name(self) -> str:
        """Give the field's name in JSON."""
        return self._info.json_name

    def is_extension(self) -> bool:
        """Say whether the field is an extension."""
        return self._is_extension

    def file(self) -> FileDescriptor:
        if self._is_extension:
            return FileDescriptor(extension_named(self._key).file_key)
        return self.containing_type().file()

    def number(self) -> int:
        """Give the field's number."""
        return self._info.number

    def type(self) -> int:
        """Give the declared type, as one of the `TYPE_` constants."""
        return self._info.type_number

    def type_name(self) -> str:
        """Give the declared type's name, such as "sint32" or "message"."""
        return self._info.type_name

    def cpp_type(self) -> int:
        """Give the type that C++ holds the value in, as one of the `CPPTYPE_` constants."""
        return self._info.cpp_type_number

    def cpp_type_name(self) -> str:
        """Give the name of `cpp_type()`, such as "int32"."""
        return self._info.cpp_type_name

    def label(self) -> int:
        """Give `LABEL_OPTIONAL`, `LABEL_REQUIRED` or `LABEL_REPEATED`."""
        if self.is_repeated():
            return self.LABEL_REPEATED
        return self.LABEL_REQUIRED if self.is_required() else self.LABEL_OPTIONAL

    def is_required(self) -> bool:
        """Say whether the field is required."""
        return self._info.is_required

    def is_optional(self) -> bool:
        """Say whether the field is neither required nor repeated."""
        return self.label() == self.LABEL_OPTIONAL

    def is_repeated(self) -> bool:
        """Say whether the field is repeated, as a map also is."""
        return self._info.cardinality != SINGULAR

    def is_map(self) -> bool:
        """Say whether the field is a map."""
        return self._info.cardinality == MAP

    def is_packed(self) -> bool:
        """Say whether the field's elements are written packed."""
        return self._info.is_packed

    def has_presence(self) -> bool:
        """Say whether the field tells being unset from holding its default."""
        return self._info.has_presence

    def message_type(self) -> Descriptor | None:
        """Give the type of the field's messages, or None. A map gives its entry type."""
        holds_messages = self.cpp_type() == self.CPPTYPE_MESSAGE
        return Descriptor(self._info.named_type) if holds_messages else None

    def enum_type(self) -> EnumDescriptor | None:
        """Give the field's enum, or None if it holds another type."""
        holds_enums = self.cpp_type() == self.CPPTYPE_ENUM
        return EnumDescriptor(self._info.named_type) if holds_enums else None

    def containing_oneof(self) -> OneofDescriptor | None:
        """Give the field's oneof, which may stand for a proto3 `optional`, or None."""
        index = self._info.oneof_index
        return None if index < 0 else self.containing_type().oneof_decl(index)

    def real_containing_oneof(self) -> OneofDescriptor | None:
        """Give the declared oneof that the field is in, or None."""
        return self.containing_oneof() if self._info.oneof else None


@guard_getters
class OneofDescriptor(_Member, DescribedOneof):
    """Describes a oneof: a set of fields of which at most one is set."""

    def index(self) -> int:
        """Give the oneof's place in its message type."""
        return self._info

    def field_count(self) -> int:
        """Count the oneof's members."""
        return len(self._member_names)

    def field(self, index: int) -> FieldDescriptor:
        """Give the member at an index."""
        return FieldDescriptor(_at(self._member_names, index))


@guard_getters
class EnumDescriptor(DescribedEnum, _Declared):  # type: ignore[misc]
    """Describes an enum type."""

    @cached_property
    def _all_values(self) -> list[EnumValueDescriptor]:
        return [EnumValueDescriptor(f"{self._key}.{name}") for name in self._info.values]

    def value_count(self) -> int:
        """Count the enum's values."""
        return len(self._info.values)

    def value(self, index: int) -> EnumValueDescriptor:
        """Give the value at an index, in the order of declaration."""
        return _at(self._all_values, index)

    def FindValueByName(self, name: str) -> EnumValueDescriptor | None:
        """Give the value that has this name, or None."""
        return first(self._all_values, EnumValueDescriptor.name, name)

    def FindValueByNumber(self, number: int) -> EnumValueDescriptor | None:
        """Give the first value that has this number, or None."""
        return first(self._all_values, EnumValueDescriptor.number, number)


@guard_getters
class EnumValueDescriptor(_Named):
    """Describes one value of an enum."""

    @cached_property
    def _info(self) -> int:
        return enum_named(self._scope_name).values[self._short_name]

    def full_name(self) -> str:
        """Give the full name. As in C++, it omits the enum's own name: "tensorflow.DT_FLOAT"."""
        return plain(f"{self.type()._scope_name}.{self._short_name}")

    def index(self) -> int:
        """Give the value's place in its enum, in the order of declaration."""
        return list(self.type()._info.values).index(self._short_name)

    def file(self) -> FileDescriptor:
        """Give the file that declares the enum."""
        return self.type().file()

    def number(self) -> int:
        """Give the value's number."""
        return self._info

    def type(self) -> EnumDescriptor:
        """Give the enum that the value belongs to."""
        return EnumDescriptor(self._scope_name)

    def __repr__(self) -> str:
        return f"<EnumValueDescriptor {self.full_name()}>"
