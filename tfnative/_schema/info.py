"""The one model of the schema, filled by libprotobuf as each part is first asked for."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from tfnative._core import abi, ffi, lib

SINGULAR, REPEATED, MAP = abi.TFN_SINGULAR, abi.TFN_REPEATED, abi.TFN_MAP


class FileInfo(NamedTuple):
    name: str
    package: str
    dependencies: tuple[str, ...]
    types: tuple[str, ...]  # full names, as all lists of types and enums have
    enums: tuple[str, ...]


class FieldInfo(NamedTuple):
    name: str
    json_name: str
    label: str  # "NodeDef.name", for errors
    number: int
    position: int  # in the order of declaration
    cardinality: int
    has_presence: bool
    is_required: bool
    is_packed: bool
    oneof: str | None
    oneof_index: int  # or -1; this also counts the oneof that stands for a proto3 `optional`
    # As the field is declared, where a map holds messages of its entry type.
    type_number: int
    type_name: str
    cpp_type_number: int
    cpp_type_name: str
    named_type: str
    # As it is used, where a map holds values.
    value_type: str  # as a .proto file spells it, or "message" or "enum"
    key_type: str  # empty unless this is a map
    value_id: int  # the type id or enum id of the values


class TypeInfo(NamedTuple):
    id: int  # -1 for the entry type of a map, which has no class
    full_name: str
    name: str  # without the package
    package: str
    file: str
    containing_type: str
    position: int
    is_map_entry: bool
    index_in_file: int
    object_size: int
    fields: dict[str, FieldInfo]
    oneofs: tuple[str, ...]
    real_oneof_count: int
    types: tuple[str, ...]
    enums: tuple[str, ...]

    def field_for(self, keyword: str) -> FieldInfo | None:
        """The field that a keyword names, which may have a trailing underscore."""
        return self.fields.get(keyword) or self.fields.get(keyword.removesuffix("_"))


class EnumInfo(NamedTuple):
    id: int
    full_name: str
    file: str
    containing_type: str
    position: int
    values: dict[str, int]


def _text(pointer: Any) -> str:
    return str(ffi.string(pointer), "utf-8") if pointer else ""


@cache
def type_names() -> tuple[str, ...]:
    """Full names, by type id."""
    return tuple(_text(lib.tfn_type_name(index)) for index in range(lib.tfn_type_count()))


@cache
def enum_names() -> tuple[str, ...]:
    """Full names, by enum id."""
    return tuple(_text(lib.tfn_enum_name(index)) for index in range(lib.tfn_enum_count()))


def _names(pointer: Any, prefix: str = "") -> tuple[str, ...]:
    return tuple(prefix + name for name in _text(pointer).splitlines())


def _id_among(names: tuple[str, ...], name: str) -> int:
    return names.index(name) if name in names else -1


@cache
def file_info(name: str) -> FileInfo:
    raw = ffi.new("tfn_private_file*")
    lib.tfn_private_describe_file(name.encode(), raw)
    package = _text(raw.package)
    types, enums = _names(raw.types, f"{package}."), _names(raw.enums, f"{package}.")
    return FileInfo(name, package, _names(raw.dependencies), types, enums)


def _field_info(
    full_name: str, name: str, real_oneofs: tuple[str, ...], position: int
) -> FieldInfo:
    raw = ffi.new("tfn_private_field*")
    lib.tfn_private_describe_field(full_name.encode(), position, raw)
    type_name, named_type = _text(raw.type_name), _text(raw.named_type)
    if raw.is_map:
        key, value = type_named(named_type).fields.values()
        key_type, value_type, value_id = key.value_type, value.value_type, value.value_id
    else:
        names = enum_names() if type_name == "enum" else type_names() if named_type else ()
        key_type, value_type, value_id = "", type_name, _id_among(names, named_type)
    return FieldInfo(
        name=_text(raw.name),
        json_name=_text(raw.json_name),
        label=f"{name}.{_text(raw.name)}",
        number=raw.number,
        position=position,
        cardinality=MAP if raw.is_map else REPEATED if raw.is_repeated else SINGULAR,
        has_presence=bool(raw.has_presence),
        is_required=bool(raw.is_required),
        is_packed=bool(raw.is_packed),
        oneof=real_oneofs[raw.oneof_index] if 0 <= raw.oneof_index < len(real_oneofs) else None,
        oneof_index=raw.oneof_index,
        type_number=raw.type,
        type_name=type_name,
        cpp_type_number=raw.cpp_type,
        cpp_type_name=_text(raw.cpp_type_name),
        named_type=named_type,
        value_type=value_type,
        key_type=key_type,
        value_id=value_id,
    )


@cache
def type_named(full_name: str) -> TypeInfo:
    type_id, of_class = _id_among(type_names(), full_name), ffi.new("tfn_type_info*")
    if type_id >= 0:
        lib.tfn_type_describe(type_id, of_class)
    raw = ffi.new("tfn_private_type*")
    lib.tfn_private_describe_type(full_name.encode(), raw)
    file, oneofs = file_info(_text(raw.place.file)), _names(raw.oneofs)
    name, real_oneofs = full_name.removeprefix(f"{file.package}."), oneofs[: raw.real_oneof_count]
    fields = [_field_info(full_name, name, real_oneofs, i) for i in range(raw.field_count)]
    return TypeInfo(
        id=type_id,
        full_name=full_name,
        name=name,
        package=file.package,
        file=file.name,
        containing_type=_text(raw.place.containing_type),
        position=raw.place.index,
        is_map_entry=bool(raw.is_map_entry),
        index_in_file=of_class.index_in_file,
        object_size=of_class.object_size,
        fields={field.name: field for field in fields},
        oneofs=oneofs,
        real_oneof_count=raw.real_oneof_count,
        types=_names(raw.types, f"{full_name}."),
        enums=_names(raw.enums, f"{full_name}."),
    )


@cache
def type_info(type_id: int) -> TypeInfo:
    return type_named(type_names()[type_id])


@cache
def enum_named(full_name: str) -> EnumInfo:
    place = ffi.new("tfn_private_place*")
    lib.tfn_private_describe_enum(full_name.encode(), place)
    enum_id, name, number = enum_names().index(full_name), ffi.new("char**"), ffi.new("int32_t*")
    values = {}
    for index in range(lib.tfn_enum_describe(enum_id, 0, name, number)):
        lib.tfn_enum_describe(enum_id, index, name, number)
        values[_text(name[0])] = number[0]
    file, containing_type = _text(place.file), _text(place.containing_type)
    return EnumInfo(enum_id, full_name, file, containing_type, place.index, values)


def enum_values(enum_id: int) -> dict[str, int]:
    return enum_named(enum_names()[enum_id]).values


# The last two read only names, so that finding one class does not describe all of them.


def package_of(full_name: str) -> str:
    scope = full_name.rpartition(".")[0]
    return package_of(scope) if scope in type_names() else scope


def members_of(scope: str, names: tuple[str, ...]) -> dict[str, int]:
    """The ids, by short name, of the types or enums directly inside a package or message."""
    return {
        name[len(scope) + 1 :]: index
        for index, name in enumerate(names)
        if name.rpartition(".")[0] == scope
    }
