"""Stubs of the pointer classes."""

import re

from tfnative._messages.assign import NUMBER_DTYPES
from tfnative._messages.classes import RESERVED_NAMES
from tfnative._messages.packages import definitions
from tfnative._schema import info as schema
from tfnative._schema import naming
from tfnative._stubs.common import (
    HEADER,
    enum_stub,
    indented,
    packages,
    scalar_type,
    taken_type,
    value_name,
)

# By role: {T} is what the field gives, {In} what it takes and {K} a map's key.
SIGNATURES = {
    "get": ["() -> {T}"],
    "set": ["(value: {In}) -> None"],
    "has": ["() -> builtins.bool"],
    "clear": ["() -> None"],
    "size": ["() -> builtins.int"],
    "get_child": ["() -> {T}"],
    "mutable_child": ["() -> {T}"],
    "release": ["() -> {T} | None"],
    "unsafe_release": ["() -> {T} | None"],
    "set_allocated": ["(message: {T} | None) -> None"],
    "unsafe_set_allocated": ["(message: {T} | None) -> None"],
    "mutable_string": ["() -> _pointer.BytePointer"],
    "release_string": ["() -> _pointer.BytePointer{OrNone}"],
    "unsafe_release_string": ["() -> _pointer.BytePointer{OrNone}"],
    "set_allocated_string": ["(value: {In} | None) -> None"],
    "unsafe_set_allocated_string": ["(value: {In} | None) -> None"],
    "get_scalars": ["() -> _repeated.{Sequence}[{T}]", "(index: typing.SupportsIndex) -> {T}"],
    "mutable_scalars": ["() -> _repeated.Mutable{Sequence}[{T}]"],
    "set_element": ["(index: typing.SupportsIndex, value: {In}) -> None"],
    "add_scalar": ["(value: {In}) -> None"],
    "get_children": ["() -> _repeated.RepeatedField[{T}]", "(index: typing.SupportsIndex) -> {T}"],
    "mutable_children": [
        "() -> _repeated.MutableRepeatedField[{T}]",
        "(index: typing.SupportsIndex) -> {T}",
    ],
    "add_child": ["() -> {T}"],
    "get_map": ["() -> _maps.MapField[{K}, {T}]"],
    "mutable_map": ["() -> _maps.MutableMapField[{K}, {T}]"],
}
# What a string or bytes field has instead.
_SIZE = "size: builtins.int = ..."
STRING_SIGNATURES = {
    "set": [f"(value: {{In}}, {_SIZE}) -> None"],
    "set_element": [f"(index: typing.SupportsIndex, value: {{In}}, {_SIZE}) -> None"],
    "add_scalar": [f"(value: {{In}}, {_SIZE}) -> None", "() -> _pointer.BytePointer"],
    "mutable_scalars": [
        *SIGNATURES["mutable_scalars"],
        "(index: typing.SupportsIndex, /) -> _pointer.BytePointer",
    ],
}
IMPORTS = """\
import builtins
import enum
import typing

import numpy
import numpy.typing
import typing_extensions

from tfnative import _core as _native, _pointer
from tfnative._messages import maps as _maps, message as _message, repeated as _repeated"""
TENSOR_METHODS = [
    "def __array__(self, dtype: numpy.typing.DTypeLike | None = None, "
    "copy: builtins.bool | None = None) -> numpy.typing.NDArray[typing.Any]: ...",
    "def __dlpack__(self, *, stream: typing.Any = None, max_version: typing.Any = None, "
    "dl_device: typing.Any = None, copy: builtins.bool | None = None) -> typing.Any: ...",
    "def __dlpack_device__(self) -> builtins.tuple[builtins.int, builtins.int]: ...",
]
ANY_METHODS = [
    "def PackFrom(self, message: _native.Owner, type_url_prefix: builtins.str = ...) "
    "-> typing.Literal[True]: ...",
    "def UnpackTo(self, message: _native.Owner) -> typing.Literal[True]: ...",
    "def Is(self, message: _native.Owner | builtins.type[_native.Owner]) -> builtins.bool: ...",
]
MORE_METHODS = {"tensorflow.TensorProto": TENSOR_METHODS, "google.protobuf.Any": ANY_METHODS}


def stub_module(package: str) -> str:
    return package.replace(".", "_")


def top_level_of(key: str) -> str:
    package = schema.package_of(key)
    return f"{package}.{key.removeprefix(f'{package}.').partition('.')[0]}"


def reference(full_name: str) -> str:
    # Always through the module: a nested class may hide a top-level one of the same name.
    package = schema.package_of(full_name)
    if schema.schema_of(full_name) >= 0:  # or through an alias of its top-level class
        top = top_level_of(full_name)
        inner = [
            naming.safe_name(name, RESERVED_NAMES) for name in full_name[len(top) :].split(".")
        ]
        return ".".join([f"_own_{schema.plain(top).replace('.', '_')}", *inner[1:]])
    return f"_{stub_module(package)}.{full_name.removeprefix(package + '.')}"


def field_types(field: schema.FieldInfo) -> dict[str, str]:
    given, taken = scalar_type(field.value_type), taken_type(field.value_type)
    if field.value_type == "message":
        given = reference(value_name(field))
        taken = f"{given} | typing.Mapping[builtins.str, typing.Any]"
        if value_name(field) == "tensorflow.TensorProto":
            taken += " | numpy.typing.NDArray[typing.Any] | numpy.generic"
    elif field.value_type == "enum":
        given, taken = reference(value_name(field)), f"{taken} | builtins.str"
    elif field.value_type == "bytes":
        taken = "typing_extensions.Buffer | _pointer.BytePointer"
    elif field.value_type == "string":
        taken += " | _pointer.BytePointer"
    sequence = "RepeatedNumbers" if field.value_type in NUMBER_DTYPES else "RepeatedField"
    others = {"Sequence": sequence, "OrNone": " | None" * field.has_presence}
    return {"T": given, "In": taken, "K": scalar_type(field.key_type), **others}


def accessor_stubs(field: schema.FieldInfo, names: dict[str, str]) -> list[str]:
    lines = [f"{naming.field_number_name(field)}: typing.ClassVar[_pointer.Constant]"]
    signatures = SIGNATURES | (STRING_SIGNATURES if field.value_type in ("string", "bytes") else {})
    for role, name in names.items():
        for signature in signatures[role]:
            lines += ["@typing.overload"] * (len(signatures[role]) > 1)
            text = signature.format(**field_types(field)).replace("(", "(self, ", 1)
            lines.append(f"def {name}{text.replace(', )', ')')}: ...")
    return lines


def constructor_stub(info: schema.TypeInfo) -> list[str]:
    keywords = []
    for field in info.fields.values():
        types = field_types(field)
        taken = {
            schema.SINGULAR: "{In}",
            schema.REPEATED: "typing.Iterable[{In}]",
            schema.MAP: "typing.Mapping[{K}, {In}]",
        }[field.cardinality].format(**types)
        keywords.append(f"{naming.safe_name(field.name, ())}: {taken} | None = None,")
    parameters = [
        "_cls," if "cls" in info.fields else "cls,",
        "_source: _pointer.Pointer | builtins.int | None = None,",
        "/,",
    ]
    parameters += ["*,", *keywords] if keywords else []
    return ["def __new__(", *indented(parameters), ") -> typing_extensions.Self: ..."]


def enum_with_values(full_name: str, values: dict[str, int]) -> list[str]:
    values = naming.member_names(full_name, values)
    lines = enum_stub(naming.safe_name(full_name.rpartition(".")[2], RESERVED_NAMES), values)
    constants = (naming.safe_name(name, RESERVED_NAMES) for name in values)
    return lines + [f"{name}: typing.Final[{reference(full_name)}] = ..." for name in constants]


def scope_stub(scope: str) -> list[str]:
    """The enums and messages directly inside a package or a message."""
    lines = []
    for enum_id in schema.enums_in(scope).values():
        lines += enum_with_values(schema.enum_key(enum_id), schema.enum_values(enum_id))
    for name, type_id in schema.types_in(scope).items():
        lines += class_stub(naming.safe_name(name, RESERVED_NAMES), schema.type_info(type_id))
    return lines


def class_stub(name: str, info: schema.TypeInfo) -> list[str]:
    return ["", f"class {name}(_message.MessageLite):", *indented(class_body(info))]


def class_body(info: schema.TypeInfo) -> list[str]:
    lines = [*scope_stub(info.key), *constructor_stub(info)]
    for field, names in naming.accessor_names(info, RESERVED_NAMES).items():
        lines += accessor_stubs(field, names)
    for oneof, members in naming.oneofs_of(info).items():
        enum_name, case_name, clear_name = naming.oneof_names(oneof)
        cases = f"{info.key}.{enum_name}"
        lines += enum_with_values(cases, naming.oneof_cases(oneof, members))
        lines.append(f"def {case_name}(self) -> {reference(cases)}: ...")
        lines.append(f"def {clear_name}(self) -> None: ...")
    return lines + MORE_METHODS.get(info.key, [])


def package_stub(package: str) -> str:
    lines = scope_stub(package)
    for name, (kind, index) in definitions(package).items():
        full_name = (schema.type_names() if kind == "message" else schema.enum_names())[index]
        if full_name != f"{package}.{name}":
            lines.append(f"{name} = {full_name.removeprefix(package + '.')}")
    return with_imports(HEADER, lines)


def with_imports(header: str, lines: list[str]) -> str:
    body = "\n".join(lines)
    imports = [
        f"from _tfnative.typed import {module} as _{module}"
        for module in map(stub_module, packages())
        if re.search(rf"\b_{module}\.", body)
    ]
    return "\n".join([header, IMPORTS, *imports, "", body, ""])
