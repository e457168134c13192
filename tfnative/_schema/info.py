"""What the library says about its message types and enums."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from tfnative._core import Owner, abi, ffi, lib

SINGULAR, REPEATED, MAP = abi.TFN_SINGULAR, abi.TFN_REPEATED, abi.TFN_MAP

# Indexed by FieldDescriptorProto.Type.
PROTO_TYPES = (
    *("", "double", "float", "int64", "uint64", "int32", "fixed64", "fixed32", "bool", "string"),
    *("group", "message", "bytes", "uint32", "enum", "sfixed32", "sfixed64", "sint32", "sint64"),
)


class FieldInfo(NamedTuple):
    name: str
    json_name: str
    label: str  # "NodeDef.name", for errors
    number: int
    cardinality: int
    has_presence: bool
    oneof: str | None
    value_type: str  # as a .proto file spells it, or "message" or "enum"
    key_type: str  # empty unless this is a map
    value_id: int  # the type id or enum id of the values


class TypeInfo(NamedTuple):
    id: int
    full_name: str
    name: str  # without the package
    package: str
    file: str
    index_in_file: int
    object_size: int
    fields: dict[str, FieldInfo]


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


def _field_info(type_id: int, type_name: str, index: int) -> FieldInfo:
    raw = ffi.new("tfn_field_info*")
    lib.tfn_field_describe(type_id, index, raw)
    return FieldInfo(
        name=_text(raw.name),
        json_name=_text(raw.json_name),
        label=f"{type_name}.{_text(raw.name)}",
        number=raw.number,
        cardinality=raw.cardinality,
        has_presence=bool(raw.has_presence),
        oneof=_text(raw.oneof) or None,
        value_type=PROTO_TYPES[raw.value_type],
        key_type=PROTO_TYPES[raw.key_type],
        value_id=raw.value_id,
    )


@cache
def type_info(type_id: int) -> TypeInfo:
    raw = ffi.new("tfn_type_info*")
    lib.tfn_type_describe(type_id, raw)
    full_name, package = type_names()[type_id], _text(raw.package)
    name = full_name.removeprefix(f"{package}.")
    fields = [_field_info(type_id, name, index) for index in range(raw.field_count)]
    return TypeInfo(
        id=type_id,
        full_name=full_name,
        name=name,
        package=package,
        file=_text(raw.file),
        index_in_file=raw.index_in_file,
        object_size=raw.object_size,
        fields={field.name: field for field in fields},
    )


@cache
def enum_values(enum_id: int) -> dict[str, int]:
    name, number = ffi.new("const char**"), ffi.new("int32_t*")
    values = {}
    for index in range(lib.tfn_enum_describe(enum_id, 0, name, number)):
        lib.tfn_enum_describe(enum_id, index, name, number)
        values[_text(name[0])] = number[0]
    return values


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


def string_size(owner: Owner, number: int) -> int:
    """The length in bytes of a singular string, without copying or pinning it."""
    value = ffi.new("tfn_value*")
    lib.tfn_get(owner._handle, number, ffi.NULL, value, ffi.NULL, 0)
    return int(value.size)
