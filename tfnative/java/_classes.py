"""Making a type's three Java classes from its descriptor: X, X.Builder and XOrBuilder."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from tfnative._core import lib, own
from tfnative._messages import packages
from tfnative._messages.native import add_methods
from tfnative._schema import info as schema
from tfnative._schema import pool
from tfnative._schema.naming import oneofs_of, safe_name
from tfnative._schema.registry import LazyAttribute, new_class
from tfnative.java import _extras, _naming
from tfnative.java._accessors import FACTORIES, oneof_methods
from tfnative.java._builder import Builder
from tfnative.java._enums import EnumLite, java_enums, make_enum
from tfnative.java._message import Message
from tfnative.java._readable import MessageOrBuilder
from tfnative.java._registry import API, java_classes

Names = dict[str, Any]

_SET_LATER = ("_info", "_type_id", "_default", "_builder_class", "_message_class", "PARSER")
_RESERVED = frozenset([*dir(Message), *dir(Builder), *_SET_LATER])


def _interface(type_id: int) -> Any:
    return java_classes[type_id].__bases__[0]


def _interfaces(scope: str) -> dict[str, Callable[[], Any]]:
    members = schema.types_in(scope)
    return {f"{name}OrBuilder": partial(_interface, index) for name, index in members.items()}


def _nested_names(info: schema.TypeInfo) -> Names:
    makers = _interfaces(info.key)
    for name, type_id in schema.types_in(info.key).items():
        makers[name] = partial(java_classes.__getitem__, type_id)
    for name, enum_id in schema.enums_in(info.key).items():
        makers[name] = partial(java_enums.__getitem__, enum_id)
    return {safe_name(name, _RESERVED): LazyAttribute(make) for name, make in makers.items()}


def _members(info: schema.TypeInfo) -> tuple[Names, Names, Names]:
    """The methods that read, the methods of builders only, and the constants."""
    reading: Names = {}
    building: Names = {}
    constants: Names = {}
    for field, accessors in _naming.accessors_of(info, _RESERVED).items():
        constants[_naming.field_number_name(field)] = field.number
        for accessor in accessors:
            methods = building if _naming.only_on_builders(accessor) else reading
            methods[accessor.name] = FACTORIES[accessor.role](field, accessor.form)
    for oneof, members in oneofs_of(info).items():
        enum_name, case_name, clear_name = _naming.oneof_names(oneof)
        cases = _naming.oneof_cases(oneof, members)
        constants[enum_name] = enum = make_enum(EnumLite, f"{info.key}.{enum_name}", cases)
        reading[case_name], building[clear_name] = oneof_methods(members[0], enum)
    return reading, building, constants


def _make_classes(type_id: int) -> Any:
    info = schema.type_info(type_id)

    def make(suffix: str, doc: str, bases: tuple[type, ...], names: Names) -> Any:
        names = names | {"__doc__": f"{doc} `{info.full_name}`, from {info.file}."}
        return new_class(info.key, bases, names, suffix, API)

    reading, building, constants = _members(info)
    shared = _extras.shared_methods(info) | {"_info": info, "_type_id": type_id}
    constants |= _extras.message_methods(info) | _nested_names(info)
    interface = make("OrBuilder", "A message or builder of", (MessageOrBuilder,), shared)
    message = make("", "An immutable", (interface, Message), constants)
    builder = make(".Builder", "A builder of", (interface, Builder), _extras.builder_methods(info))
    add_methods(interface, reading)
    add_methods(builder, building)
    message.Builder = message._builder_class = builder
    interface._message_class = message
    message.PARSER = message.parser()
    message._default = own(message, lib.tfn_default_instance, type_id)
    return message


java_classes.make = _make_classes
pool.tables[API] = java_classes, java_enums


def lazy_attributes(
    module_name: str, package: str, *submodules: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of the module that holds a package's Java classes."""
    others = _interfaces(package) | packages.lazy_imports(module_name, *submodules)
    return packages.lazy_attributes(module_name, package, java_classes, java_enums, others)
