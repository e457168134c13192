"""Making a type's three Java classes from its descriptor: X, X.Builder and XOrBuilder."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from tfnative._core import lib, own
from tfnative._messages import packages, refusals
from tfnative._messages.native import add_accessors
from tfnative._schema import info as schema
from tfnative._schema import portable
from tfnative._schema.clashes import safe_name
from tfnative._schema.registry import LazyAttribute, new_class
from tfnative._schema.units import cached_by_type
from tfnative.java import _extras, _naming
from tfnative.java._accessors import FACTORIES, oneof_methods
from tfnative.java._builder import Builder
from tfnative.java._docstrings import java_doc
from tfnative.java._enums import EnumLite, java_enums, make_enum
from tfnative.java._extensions import add_extension_methods
from tfnative.java._message import Message
from tfnative.java._readable import MessageOrBuilder
from tfnative.java._registry import API, java_classes

Names = dict[str, Any]

_SET_LATER = ("_info", "_type_id", "_default", "_builder_class", "_message_class", "PARSER")
_RESERVED = frozenset([*dir(Message), *dir(Builder), *_SET_LATER, "_case_enums", "_origin"])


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


class _Mistakable:
    """The inherited methods that a call meant for a field would fit. Any other such call fails."""

    def __init__(self, info: schema.TypeInfo) -> None:
        self._info = info

    def __contains__(self, name: object) -> bool:
        if name == "mergeFrom":
            fields = self._info.fields.values()
            return any(one.name == "from" and one.named_type == self._info.key for one in fields)
        method = getattr(Message, str(name), getattr(Builder, str(name), None))
        return callable(method) and inspect.signature(method).parameters.keys() <= {"self"}


@cached_by_type
def names_of(type_id: int) -> _naming.ClassNames:
    info = schema.type_info(type_id)
    return _naming.class_names(info, _RESERVED, _Mistakable(info))


def _point_from_inherited(cls: type, name: str, advice: str) -> None:
    """Add advice to an inherited method's TypeError, where Java overloads it with an accessor."""
    inherited = getattr(Builder, name, None)
    if not inspect.isfunction(inherited):
        return

    @wraps(inherited)
    def method(self: Any, *arguments: Any, **named: Any) -> Any:
        try:
            return inherited(self, *arguments, **named)
        except TypeError as error:
            raise TypeError(f"{error}; {advice}") from None

    setattr(cls, name, method)


def _add_accessors(interface: type, builder: type, names: _naming.ClassNames, enums: Names) -> None:
    for field, accessors in names.accessors.items():
        for name, role, form in accessors:
            cls = builder if _naming.only_on_builders(role, form) else interface
            method = FACTORIES[role](field, form)
            add_accessors(cls, field, {role: name}, {role: method}, partial(java_doc, form))
            if (plain := name.replace("_", "")) in _RESERVED and plain not in names.ambiguous:
                _point_from_inherited(cls, plain, f"for the field {field.name}, write {name}()")
    for oneof in names.oneofs:
        member, doc = oneof.members[0], partial(java_doc, "plain")
        for role, method in oneof_methods(member, enums[oneof.enum_key]).items():
            cls = builder if _naming.only_on_builders(role, "plain") else interface
            add_accessors(cls, member, oneof.methods, {role: method}, doc)


def _make_classes(type_id: int) -> Any:
    info = schema.type_info(type_id)

    def make(suffix: str, doc: str, bases: tuple[type, ...], names: Names) -> Any:
        names = names | {"__doc__": f"{doc} `{info.full_name}`, from {info.file}."}
        return new_class(info.key, bases, names, suffix, API)

    names = names_of(type_id)
    enums = {one.enum_key: make_enum(EnumLite, one.enum_key, one.cases) for one in names.oneofs}
    constants: Names = {name: field.number for field, name in names.numbers.items()}
    constants |= {one.enum: enums[one.enum_key] for one in names.oneofs} | {"_case_enums": enums}
    shared = _extras.shared_methods(info) | {"_info": info, "_type_id": type_id}
    constants |= _extras.message_methods(info) | _nested_names(info)
    interface = make("OrBuilder", "A message or builder of", (MessageOrBuilder,), shared)
    message = make("", "An immutable", (interface, Message), constants)
    builder = make(".Builder", "A builder of", (interface, Builder), _extras.builder_methods(info))
    _add_accessors(interface, builder, names, enums)
    if info.is_extendable:
        add_extension_methods(interface, builder)
    message.Builder = message._builder_class = builder
    interface._message_class = message
    message.PARSER = message.parser()
    message._default = own(message, lib.tfn_default_instance, type_id)
    refusals.refuse_ambiguous(message, names.ambiguous, {"java.Message": Message})
    refusals.refuse_ambiguous(builder, names.ambiguous, {"java.Message.Builder": Builder})
    return message


java_classes.make = _make_classes
portable.tables[API] = java_classes, java_enums


def lazy_attributes(
    module_name: str, package: str, *submodules: str
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of the module that holds a package's Java classes."""
    others = _interfaces(package) | packages.lazy_imports(module_name, *submodules)
    return packages.lazy_attributes(module_name, package, java_classes, java_enums, others)
