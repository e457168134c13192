"""The methods of Java's ExtendableMessage and ExtendableBuilder."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from tfnative._messages.native import make_accessor
from tfnative._schema.extensions import Extension, field_of, wrong_form
from tfnative._schema.info import REPEATED, FieldInfo
from tfnative.java._accessors import FACTORIES
from tfnative.java._builder import Builder
from tfnative.java._docstrings import java_doc


def _call(message: Any, extension: Any, name: str, role: str, *arguments: object) -> Any:
    """Call the accessor that a field of the extension's kind would have."""
    if (accessor := extension._accessors.get((name, role))) is None:
        field, doc = extension._info.field, partial(java_doc, "plain")
        method = FACTORIES[role](field, "plain")
        interface = message._message_class.__bases__[0]
        accessor = make_accessor(interface, field, {role: name}, role, method, doc)
        extension._accessors[name, role] = accessor
    return accessor(message, *arguments)


def _own(message: Any, extension: object, name: str) -> tuple[FieldInfo, bool]:
    """Give the extension's field, and whether that is repeated."""
    field = field_of(extension, message._info, f"{name}()")
    return field, field.cardinality == REPEATED


def hasExtension(self: Any, extension: object) -> Any:
    """Say whether a singular extension is set."""
    field, is_repeated = _own(self, extension, "hasExtension")
    if is_repeated:
        raise wrong_form(field, "hasExtension()", "ask getExtensionCount()")
    return _call(self, extension, "hasExtension", "has")


def getExtensionCount(self: Any, extension: object) -> Any:
    """Count the elements of a repeated extension."""
    field, is_repeated = _own(self, extension, "getExtensionCount")
    if not is_repeated:
        raise wrong_form(field, "getExtensionCount()", "ask hasExtension()")
    return _call(self, extension, "getExtensionCount", "count")


def getExtension(self: Any, extension: object, *index: int) -> Any:
    """Give an extension's value, or its default. A repeated one gives a list, or one element."""
    field, is_repeated = _own(self, extension, "getExtension")
    if index and not is_repeated:
        raise wrong_form(field, "getExtension()", "it takes no index")
    role = "get_element" if index else "get_list" if is_repeated else "get"
    return _call(self, extension, "getExtension", role, *index)


def setExtension(self: Any, extension: Any, *arguments: Any) -> Any:
    """Copy in a value. A repeated extension takes a list, or an index and one element."""
    _, is_repeated = _own(self, extension, "setExtension")
    if is_repeated and len(arguments) == 1:
        return Builder.setField(self, extension.getDescriptor(), arguments[0])
    role = "set_element" if is_repeated else "set"
    return _call(self, extension, "setExtension", role, *arguments)


def addExtension(self: Any, extension: object, value: object) -> Any:
    """Append a copy of a value to a repeated extension."""
    field, is_repeated = _own(self, extension, "addExtension")
    if not is_repeated:
        raise wrong_form(field, "addExtension()", "use setExtension()")
    return _call(self, extension, "addExtension", "add", value)


def clearExtension(self: Any, extension: object) -> Any:
    """Clear an extension."""
    _own(self, extension, "clearExtension")
    return _call(self, extension, "clearExtension", "clear")


def _overloaded(method: Callable[..., Any], of_field: Callable[..., Any]) -> Callable[..., Any]:
    """Join a method with the accessor of its name, which a field called `extension` has."""

    @wraps(method)
    def call(self: Any, *arguments: Any, **named: Any) -> Any:
        is_ours = bool(arguments) and isinstance(arguments[0], Extension)
        return (method if is_ours else of_field)(self, *arguments, **named)

    return call


def _add(cls: type, *methods: Callable[..., Any]) -> None:
    for method in methods:
        of_field = vars(cls).get(method.__name__)
        setattr(cls, method.__name__, _overloaded(method, of_field) if of_field else method)


def add_extension_methods(interface: type, builder: type) -> None:
    _add(interface, hasExtension, getExtensionCount, getExtension)
    _add(builder, setExtension, addExtension, clearExtension)
