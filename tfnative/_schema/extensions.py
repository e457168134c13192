"""The objects that name extensions, for the accessors of both APIs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from tfnative._core.describe_value import kind_of
from tfnative._core.getters import guard_getters
from tfnative._core.importing import import_late
from tfnative._schema import info as schema
from tfnative._schema import portable
from tfnative._schema.descriptors import FieldDescriptor
from tfnative._schema.telling_apart import names_apart
from tfnative._schema.units import cached_by_key

M = TypeVar("M", contravariant=True)  # the type that it extends
V = TypeVar("V")  # what it gives
In = TypeVar("In", contravariant=True)  # what it takes


@guard_getters
class Extension(Generic[M, V, In]):
    """Names one extension, for `GetExtension` and the like. `schema.extension()` gives it."""

    def __init__(self, _key: str) -> None:
        self._key, self._info = _key, schema.extension_named(_key)
        self._accessors: dict[object, Callable[..., Any]] = {}

    def number(self) -> int:
        """Give the extension's field number."""
        return self._info.field.number

    def full_name(self) -> str:
        """Give the extension's full name, which text and JSON put in brackets."""
        return schema.plain(self._key)

    def descriptor(self) -> FieldDescriptor:
        """Give the extension's descriptor, for the C++ API's reflection."""
        return FieldDescriptor(self._key)

    def getNumber(self) -> int:
        """Give the extension's field number, as `number()` does."""
        return self._info.field.number

    def getDescriptor(self) -> Any:
        """Give the extension's descriptor, for the Java API's reflection."""
        return import_late("tfnative.java").Descriptors.FieldDescriptor(self._key)

    def __reduce__(self) -> tuple[Any, ...]:
        return portable.restore_descriptor, (restore_extension, *portable.portable(self._key))

    def __repr__(self) -> str:
        return f"<Extension {self.full_name()} of {schema.plain(self._info.extended)}>"


class SingularExtension(Extension[M, V, In]):
    """An extension that has one value. Its class tells a type checker which accessors fit."""


class RepeatedExtension(Extension[M, V, In]):
    """An extension that has a list of values."""


@cached_by_key
def extension_at(key: str) -> Extension[Any, Any, Any]:
    is_repeated = schema.extension_named(key).field.cardinality == schema.REPEATED
    return RepeatedExtension(key) if is_repeated else SingularExtension(key)


def restore_extension(key: str) -> Extension[Any, Any, Any]:
    return extension_at(key)


def field_of(extension: object, of: schema.TypeInfo, user: str) -> schema.FieldInfo:
    """The field that an argument names, which must be an extension of that type."""
    if not isinstance(extension, Extension):
        raise TypeError(f"{user} takes what schema.extension() gives, not {kind_of(extension)}")
    if extension._info.extended != of.key:
        theirs, ours = names_apart(extension._info.extended, of.key)
        raise TypeError(f"{user}: {extension.full_name()} extends {theirs}, not {ours}")
    return extension._info.field


def wrong_form(field: schema.FieldInfo, user: str, advice: str) -> TypeError:
    kind = "repeated" if field.cardinality == schema.REPEATED else "singular"
    return TypeError(f"{user}: {field.name} is a {kind} {field.value_type} extension, so {advice}")
