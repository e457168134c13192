"""Stubs of tfnative.java. What a message and its builder share is written once, in XOrBuilder."""

import re

from tfnative._messages.assign import NUMBER_DTYPES
from tfnative._schema import info as schema
from tfnative._stubs import pointers
from tfnative._stubs.common import (
    HEADER,
    SCALARS,
    indented,
    method_stub,
    packages,
    taken_type,
    value_name,
)
from tfnative.java import _naming
from tfnative.java._classes import names_of
from tfnative.java._enums import UNRECOGNIZED

# By role: {T} is what the accessor gives, {In} what it takes and {K} a map's key.
SIGNATURES = {
    "get": ["() -> {T}"],
    "set": ["(value: {In}) -> Self"],
    "has": ["() -> bool"],
    "clear": ["() -> Self"],
    "merge": ["(value: {In}) -> Self"],
    "count": ["() -> int"],
    "get_element": ["(index: typing.SupportsIndex) -> {T}"],
    "get_list": ["() -> {List}[{T}]"],
    "set_element": ["(index: typing.SupportsIndex, value: {In}) -> Self"],
    "add": ["(value: {In}) -> Self"],
    "add_or_insert": [
        "(value: {In}, /) -> Self",
        "(index: typing.SupportsIndex, value: {In}, /) -> Self",
    ],
    "add_all": ["(values: Iterable[{In}]) -> Self"],
    "add_builder": ["(index: typing.SupportsIndex = ...) -> {T}"],
    "remove": ["(index: typing.SupportsIndex) -> Self"],
    "contains": ["(key: {Key}) -> bool"],
    "get_map": ["() -> FieldMap[{K}, {T}]"],
    "get_or_default": ["(key: {Key}, default: _D) -> {T} | _D"],
    "get_or_throw": ["(key: {Key}) -> {T}"],
    "mutable_map": ["() -> MutableFieldMap[{K}, {T}]"],
    "put": ["(key: {Key}, value: {In}) -> Self"],
    "put_all": ["(entries: Mapping[{K}, {In}]) -> Self"],
    "erase": ["(key: {Key}) -> Self"],
}
IMPORTS = """\
import builtins
import typing
from collections.abc import Iterable, Mapping
from typing import Final

import numpy
import numpy.typing
from typing_extensions import Buffer, Self

from tfnative.java import _builder, _enums, _message, _readable
from tfnative.java._bytes import ByteString
from tfnative.java._collections import FieldList, FieldMap, MutableFieldMap
from tfnative.java._collections import NumberList, StringList"""
TYPE_VARIABLES = """\
_D = typing.TypeVar("_D")
_M = typing.TypeVar("_M", bound=_message.Message[typing.Any])"""
ANY_METHODS = [
    "@classmethod",
    "def pack(cls, message: _readable.MessageOrBuilder, prefix: str = ...) -> Self: ...",
    "def is_(self, cls: type[_message.Message[typing.Any]]) -> bool: ...",
    "def unpack(self, cls: type[_M]) -> _M: ...",
]


def stub_module(package: str) -> str:
    return f"java_{pointers.stub_module(package)}"


def alias(package: str) -> str:
    return "_" + package.rpartition(".")[2].replace("tensorflow", "tf")


def reference(full_name: str) -> str:
    # Always through the module: a nested class may hide a top-level one of the same name.
    package = schema.package_of(full_name)
    return f"{alias(package)}.{full_name.removeprefix(package + '.')}"


def field_types(field: schema.FieldInfo, form: _naming.Form) -> dict[str, str]:
    given, taken = SCALARS.get(field.value_type, "int"), taken_type(field.value_type)
    if field.value_type == "message":
        message = reference(value_name(field))
        taken = f"{message}OrBuilder"
        given = {"builder": f"{message}.Builder", "either": taken}.get(form, message)
    elif field.value_type == "enum" and form == "plain":
        given = taken = reference(value_name(field))
    elif field.value_type == "bytes" or form == "bytes":
        given, taken = "ByteString", "Buffer | numpy.typing.NDArray[typing.Any]"
    is_numbers = field.value_type in NUMBER_DTYPES and given in ("int", "float", "bool")
    is_text = field.value_type == "string" and form != "bytes"
    sequence = "NumberList" if is_numbers else "StringList" if is_text else "FieldList"
    keys = {"K": SCALARS.get(field.key_type, "int"), "Key": taken_type(field.key_type)}
    return {"T": given, "In": taken, "List": sequence, **keys}


def accessor_stubs(info: schema.TypeInfo, of_builder: bool) -> list[str]:
    lines = []
    for field, accessors in names_of(info.id).accessors.items():
        for accessor in accessors:
            if _naming.only_on_builders(accessor.role, accessor.form) == of_builder:
                types = field_types(field, accessor.form)
                signatures = [text.format(**types) for text in SIGNATURES[accessor.role]]
                lines += method_stub(accessor.name, signatures)
    for oneof in names_of(info.id).oneofs:
        role, result = (
            ("clear_oneof", "Self") if of_builder else ("case", reference(oneof.enum_key))
        )
        lines += method_stub(oneof.methods[role], [f"() -> {result}"])
    return lines


def class_stub(header: str, body: list[str]) -> list[str]:
    return [f"class {header}:", *indented(body or ["..."])]


def enum_members(values: dict[str, int]) -> list[str]:
    return [f"{name} = {number}" for name, number in values.items()]


def message_stub(name: str, info: schema.TypeInfo) -> list[str]:
    own, reading = reference(info.full_name), accessor_stubs(info, of_builder=False)
    body = [f"{number}: Final[int]" for number in names_of(info.id).numbers.values()]
    for oneof in names_of(info.id).oneofs:
        body += class_stub(f"{oneof.enum}(_enums.EnumLite)", enum_members(oneof.cases))
    if info.full_name == "tensorflow.TensorProto":
        reading += pointers.TENSOR_METHODS
    elif info.full_name == "google.protobuf.Any":
        body += ANY_METHODS
    elif info.file == "google/protobuf/wrappers.proto":
        taken = field_types(info.fields["value"], "plain")["In"]
        body += ["@classmethod", f"def of(cls, value: {taken}) -> Self: ..."]
    body += scope_stub(info.full_name)
    builder = f"Builder({own}OrBuilder, _builder.Builder[{own}])"
    body += class_stub(builder, accessor_stubs(info, of_builder=True))
    return [
        *class_stub(f"{name}OrBuilder(_readable.MessageOrBuilder)", reading),
        *class_stub(f"{name}({own}OrBuilder, _message.Message[{own}.Builder])", body),
    ]


def scope_stub(scope: str) -> list[str]:
    """The enums and messages directly inside a package or a message."""
    lines = []
    for name, enum_id in schema.enums_in(scope).items():
        values = schema.enum_values(enum_id)
        members = enum_members(values | {"UNRECOGNIZED": UNRECOGNIZED})
        members += [f"{member}_VALUE: typing.ClassVar[int]" for member in values]
        lines += class_stub(f"{name}(_enums.ProtocolMessageEnum)", members)
    for name, type_id in schema.types_in(scope).items():
        lines += ["", *message_stub(name, schema.type_info(type_id))]
    return lines


def package_stub(package: str) -> str:
    body = "\n".join(scope_stub(package))
    imports = [
        f"from _tfnative.typed import {stub_module(other)} as {alias(other)}"
        for other in packages()
        if re.search(rf"\b{alias(other)}\.", body)
    ]
    return "\n".join([HEADER, IMPORTS, *imports, "", TYPE_VARIABLES, "", body, ""])
