"""A factory for each role in _schema/naming.py: given a field, it makes that accessor."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from tfnative._core import Owner, abi, handle_or_null, lib, own
from tfnative._core.glue import child, get, has, put, size, splice
from tfnative._messages.assign import NUMBER_DTYPES
from tfnative._messages.maps import MapField, MutableMapField
from tfnative._messages.repeated import (
    MutableRepeatedField,
    MutableRepeatedNumbers,
    RepeatedField,
    RepeatedNumbers,
)
from tfnative._schema.info import FieldInfo
from tfnative._schema.registry import enum_members, message_classes

Method = Callable[..., Any]

_CONST, _END = abi.TFN_CONST, abi.TFN_END
_WHOLE: Any = object()


def _get(field: FieldInfo) -> Method:
    number, enum_id = field.number, field.value_id
    if field.value_type != "enum":
        return lambda self: get(self, number)
    return lambda self: enum_members[enum_id].get(value := get(self, number), value)


def _set(field: FieldInfo) -> Method:
    number = field.number
    return lambda self, value: put(self, number, value)


def _has(field: FieldInfo) -> Method:
    number = field.number
    return lambda self: has(self, number)


def _clear(field: FieldInfo) -> Method:
    def clear(self: Owner) -> None:
        lib.tfn_clear_field(self._handle, field.number)

    return clear


def _count(field: FieldInfo) -> Method:
    number = field.number
    return lambda self: size(self, number)


def _child(flags: int, field: FieldInfo) -> Method:
    number, type_id = field.number, field.value_id
    return lambda self: child(self, number, message_classes[type_id], flags)


def _release(unsafe: bool, field: FieldInfo) -> Method:
    return lambda self: own(
        message_classes[field.value_id], lib.tfn_release_child, self._handle, field.number, unsafe
    )


def _set_allocated(unsafe: bool, field: FieldInfo) -> Method:
    def set_allocated(self: Owner, message: Owner | None) -> None:
        given = handle_or_null(message, field.label, "a message or None")
        lib.tfn_set_allocated(self._handle, field.number, given, unsafe)

    return set_allocated


def _get_scalars(field: FieldInfo) -> Method:
    number = field.number
    sequence = RepeatedNumbers if field.value_type in NUMBER_DTYPES else RepeatedField
    enum_id = field.value_id if field.value_type == "enum" else None

    def get_scalars(self: Owner, index: int = _WHOLE) -> Any:
        if index is _WHOLE:
            return sequence(self, field)
        value = get(self, number, index)
        return value if enum_id is None else enum_members[enum_id].get(value, value)

    return get_scalars


def _mutable_scalars(field: FieldInfo) -> Method:
    sequence = MutableRepeatedNumbers if field.value_type in NUMBER_DTYPES else MutableRepeatedField
    return lambda self: sequence(self, field)


def _set_element(field: FieldInfo) -> Method:
    number = field.number
    return lambda self, index, value: put(self, number, value, index)


def _add_scalar(field: FieldInfo) -> Method:
    number = field.number
    return lambda self, value: splice(self, number, _END, 0, (value,))


def _children(sequence: type[RepeatedField[Any]], field: FieldInfo) -> Method:
    number, type_id, flags = field.number, field.value_id, sequence._flags

    def children(self: Owner, index: int = _WHOLE) -> Any:
        if index is _WHOLE:
            return sequence(self, field)
        return child(self, number, message_classes[type_id], flags, index)

    return children


def _add_child(field: FieldInfo) -> Method:
    number, type_id, add = field.number, field.value_id, lib.tfn_add_child
    return lambda self: own(message_classes[type_id], add, self._handle, number, _END, 0)


def _map(mapping: type[MapField[Any, Any]], field: FieldInfo) -> Method:
    return lambda self: mapping(self, field)


FACTORIES: dict[str, Callable[[FieldInfo], Method]] = {
    "get": _get,
    "set": _set,
    "has": _has,
    "clear": _clear,
    "size": _count,
    "get_child": partial(_child, _CONST),
    "mutable_child": partial(_child, 0),
    "release": partial(_release, False),
    "unsafe_release": partial(_release, True),
    "set_allocated": partial(_set_allocated, False),
    "unsafe_set_allocated": partial(_set_allocated, True),
    "get_scalars": _get_scalars,
    "mutable_scalars": _mutable_scalars,
    "set_element": _set_element,
    "add_scalar": _add_scalar,
    "get_children": partial(_children, RepeatedField),
    "mutable_children": partial(_children, MutableRepeatedField),
    "add_child": _add_child,
    "get_map": partial(_map, MapField),
    "mutable_map": partial(_map, MutableMapField),
}


def oneof_methods(member: FieldInfo, cases: Callable[[int], object]) -> tuple[Method, Method]:
    """The case getter and the clearer of the oneof that `member` is in."""

    def clear(self: Owner) -> None:
        lib.tfn_clear_oneof(self._handle, member.number)

    return lambda self: cases(lib.tfn_oneof_case(self._handle, member.number)), clear
