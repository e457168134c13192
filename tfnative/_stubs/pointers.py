"""Stubs of the pointer classes."""

import re
from functools import partial

from tfnative._messages.assign import NUMBER_DTYPES
from tfnative._messages.classes import names_of
from tfnative._messages.message import MessageLite
from tfnative._messages.packages import definitions
from tfnative._schema import info as schema
from tfnative._schema import naming
from tfnative._schema.clashes import safe_name
from tfnative._schema.units import unit_id_of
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
from tfnative._messages import maps as _maps, message as _message, repeated as _repeated
from tfnative._messages import refusals as _refusals
from tfnative._pointer import number_pointers as _numbers"""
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
    if unit_id_of(full_name) >= 0:  # or through an alias of its top-level class
        if full_name == top_level_of(full_name):
            return f"_own_{schema.plain(full_name).replace('_', '_1').replace('.', '_')}"
        outer = full_name.rpartition(".")[0]
        return f"{reference(outer)}.{names_of(schema.type_named(outer).id).nested[full_name]}"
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
        taken = "typing_extensions.Buffer | numpy.typing.NDArray[typing.Any] | _pointer.BytePointer"
    elif field.value_type == "string":
        taken += " | _pointer.BytePointer"
    sequence = "RepeatedNumbers" if field.value_type in NUMBER_DTYPES else "RepeatedField"
    others = {"Sequence": sequence, "OrNone": " | None" if field.has_presence else ""}
    return {"T": given, "In": taken, "K": scalar_type(field.key_type), **others}


def accessor_stubs(field: schema.FieldInfo, names: dict[str, str]) -> list[str]:
    lines = []
    types = field_types(field)
    if field.value_type == "bytes":
        types["In"] += " | builtins.str"
    signatures = SIGNATURES | (STRING_SIGNATURES if field.value_type in ("string", "bytes") else {})
    for role, name in names.items():
        for signature in signatures[role]:
            if len(signatures[role]) > 1:
                lines.append("@typing.overload")
            text = signature.format(**types).replace("(", "(self, ", 1)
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
        if field.cardinality == schema.REPEATED and field.value_type in NUMBER_DTYPES:
            taken += " | _numbers.NumberPointer[typing.Any]"
        if info.field_for(keyword := safe_name(field.name, ())) == field:
            keywords.append(f"{keyword}: {taken} | None = None,")
    parameters = [
        f"{safe_name('cls', info.fields)},",
        f"{safe_name('_source', info.fields)}: _pointer.Pointer | builtins.int | None = None,",
        "/,",
    ]
    parameters += ["*,", *keywords] if keywords else []
    return ["def __new__(", *indented(parameters), ") -> typing_extensions.Self: ..."]


def _constant_stub(name: str, enum: str) -> str:
    return f"{name}: typing.Final[{enum}] = ..."


def class_stub(name: str, info: schema.TypeInfo) -> list[str]:
    bases = "_message.MessageLite" + (", _extendable.Extendable" if info.is_extendable else "")
    return ["", f"class {name}({bases}):", *indented(class_body(info))]


def class_body(info: schema.TypeInfo) -> list[str]:
    names, own = names_of(info.id), reference(info.key)
    enums = {oneof.enum_key: oneof.enum for oneof in names.oneofs} | names.nested
    lines = []
    for key, name in names.nested.items():
        if schema.is_type(key):
            lines += class_stub(name, schema.type_named(key))
        else:
            lines += enum_stub(name, naming.member_names(key, schema.enum_named(key).values))
    lines += constructor_stub(info)
    for field, accessors in names.accessors.items():
        lines.append(f"{names.numbers[field]}: typing.ClassVar[_pointer.Constant]")
        lines += accessor_stubs(field, accessors)
    for oneof in names.oneofs:
        lines += enum_stub(oneof.enum, oneof.cases)
        lines.append(f"def {oneof.methods['case']}(self) -> {own}.{oneof.enum}: ...")
        lines.append(f"def {oneof.methods['clear_oneof']}(self) -> None: ...")
    for (key, _), name in names.values.items():
        lines.append(_constant_stub(name, f"{own}.{enums[key]}"))
    # The other ambiguous names need no line: a type checker does not know them.
    for name in filter(partial(hasattr, MessageLite), names.ambiguous):
        lines.append(f"{name}: typing.ClassVar[_refusals.Ambiguous]  # type: ignore")
    return lines + MORE_METHODS.get(info.key, [])


def package_stub(package: str) -> str:
    lines = []
    for name, enum_id in schema.enums_in(package).items():
        values, enum = schema.enum_values(enum_id), reference(schema.enum_key(enum_id))
        lines += [*enum_stub(name, values), *(_constant_stub(one, enum) for one in values)]
    for name, type_id in schema.types_in(package).items():
        lines += class_stub(name, schema.type_info(type_id))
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
