"""One value of a field, between the library and each form that Java gives it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from enum import Enum
from typing import Any

from tfnative._core import Owner, abi, glue
from tfnative._errors import StalePointerError
from tfnative._schema.info import MAP, REPEATED, FieldInfo, enum_key, enum_values, is_enum, plain
from tfnative._schema.registry import enum_classes
from tfnative._schema.telling_apart import names_apart
from tfnative.java._bytes import ByteString, own_bytes, shared_bytes
from tfnative.java._descriptors import EnumValueDescriptor
from tfnative.java._enums import java_enums, java_members
from tfnative.java._naming import Form
from tfnative.java._registry import BUILDER, BUILT, held_builder, java_classes, remembered
from tfnative.java._snapshots import snapshot

# Takes a message or a builder and, unless the field is singular, an index or a key.
Reader = Callable[..., Any]
Acceptor = Callable[[Any], Any]

_CONST = abi.TFN_CONST
# From this size on, a built message's bytes are shared and not copied.
_WORTH_SHARING = 64 << 10
# The same for the elements of a list of payloads, as in parsing.
_LARGEST_UNSHARED = 512


def _child_reader(field: FieldInfo, form: Form) -> Reader:
    number, type_id = field.number, field.value_id

    def read_builder(owner: Any, *key: object) -> Any:
        return remembered(glue.child(owner, number, java_classes[type_id].Builder, BUILDER, *key))

    def read(owner: Any, *key: object) -> Any:
        cls = java_classes[type_id]
        if owner._handle_flags == BUILT:
            return glue.child(owner, number, cls, BUILT, *key)
        while True:
            live = glue.child(owner, number, Owner, BUILT, *key)
            try:
                return (form == "either" and held_builder(live)) or snapshot(
                    owner, number, cls, live
                )
            except StalePointerError:
                continue  # another thread has just removed it

    return read_builder if form == "builder" else read


def _bytes_reader(field: FieldInfo) -> Reader:
    number = field.number

    def read_payload(owner: Any) -> ByteString:
        # A builder's payload may have a writer, and a built copy's never has.
        frozen = owner if owner._handle_flags == BUILT else owner.buildPartial()
        return shared_bytes(glue.view(frozen, number, 0))

    def read(owner: Any, *key: object) -> ByteString:
        if owner._handle_flags != BUILT or field.cardinality == MAP:
            value = glue.get(owner, number, *key)
            return own_bytes(value.encode() if isinstance(value, str) else value)
        view = glue.view(owner, number, 0, *key)
        return shared_bytes(view) if memoryview(view).nbytes >= _WORTH_SHARING else own_bytes(view)

    def read_element(owner: Any, index: object) -> ByteString:
        view = glue.view_frozen(owner, number, index)
        return (
            shared_bytes(view) if memoryview(view).nbytes > _LARGEST_UNSHARED else own_bytes(view)
        )

    if not field.is_shared:
        return read
    return read_element if field.cardinality == REPEATED else read_payload


def _enum_reader(field: FieldInfo) -> Reader:
    return lambda owner, *key: java_members[field.value_id][glue.get(owner, field.number, *key)]


def reads_raw(field: FieldInfo, form: Form) -> bool:
    """Whether the library's own value is Java's too."""
    converted = field.value_type in ("message", "bytes", "enum") or form == "bytes"
    return form == "number" or not converted


def reader(field: FieldInfo, form: Form = "plain") -> Reader:
    if reads_raw(field, form):
        return lambda owner, *key: glue.get(owner, field.number, *key)
    if field.value_type == "message":
        return _child_reader(field, form)
    return _enum_reader(field) if field.value_type == "enum" else _bytes_reader(field)


def _declared_key(cls: type) -> str | None:
    if (origin := vars(cls).get("_origin")) is not None:
        return origin.key if is_enum(origin.key) else None
    made = [*java_enums.items(), *enum_classes.items()]
    return next((enum_key(enum_id) for enum_id, one in made if one is cls), None)


def _enum_acceptor(field: FieldInfo, form: Form) -> Acceptor:
    enum_id = field.value_id
    key = enum_key(enum_id)
    name = plain(key)
    known = frozenset(enum_values(enum_id).values())

    def refuse(given: object) -> TypeError:
        return TypeError(f"{field.label} takes {name}, not {given}")

    def refuse_enum(other: str) -> TypeError:
        return TypeError("{} takes {}, not {}".format(field.label, *names_apart(key, other)))

    def accept(value: Any) -> Any:
        if isinstance(value, EnumValueDescriptor):
            if value.getType()._key != key:
                raise refuse_enum(value.getType()._key)
            return value.getNumber()
        if isinstance(value, Enum):
            if isinstance(value, java_enums[enum_id]):
                return value.getNumber()
            if not isinstance(value, enum_classes[enum_id]):
                other = _declared_key(type(value))
                raise refuse(type(value).__qualname__) if other is None else refuse_enum(other)
        if not hasattr(value, "__index__"):
            raise refuse(type(value).__name__)
        if form == "plain" and operator.index(value) not in known:
            raise ValueError(
                f"{field.label}: {name} has no value {value}; "
                "the accessor that ends in Value takes any number"
            )
        return value

    return accept


def acceptor(field: FieldInfo, form: Form = "plain") -> Acceptor | None:
    """What Java's types would have checked and the library does not, if anything."""

    def accept_bytes(value: Any) -> Any:
        if isinstance(value, str):
            raise TypeError(f"{field.label}: this accessor takes bytes, not str")
        return value

    if field.value_type == "enum":
        return _enum_acceptor(field, form)
    return accept_bytes if form == "bytes" else None


def position(field: FieldInfo, index: Any) -> int:
    """An index at which to insert or remove. To the library, -1 would mean the end."""
    if not hasattr(index, "__index__") or isinstance(index, bool):
        raise TypeError(f"{field.label} takes an int index, not {type(index).__name__}")
    if not 0 <= index < 2**31:
        raise IndexError(f"{field.label}: index {index} is out of range")
    return operator.index(index)
