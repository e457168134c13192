"""A factory for each role in _schema/naming.py: given a field, it makes that accessor."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from tfnative._core import Owner, abi, handle_or_null, lib, own
from tfnative._messages import strings
from tfnative._messages.assign import NUMBER_DTYPES
from tfnative._messages.maps import MapField, MutableMapField
from tfnative._messages.native import Method, Native, OtherForms
from tfnative._messages.repeated import (
    MutableRepeatedField,
    MutableRepeatedNumbers,
    RepeatedField,
    RepeatedNumbers,
)
from tfnative._schema.info import FieldInfo
from tfnative._schema.registry import enum_members, message_classes

_CONST = abi.TFN_CONST


def _class_finder(field: FieldInfo) -> Callable[[], object] | None:
    table = {"message": message_classes, "enum": enum_members}.get(field.value_type)
    return None if table is None else partial(table.__getitem__, field.value_id)


def _get(flags: int, field: FieldInfo) -> Native:
    return Native("get", (), flags, _class_finder(field))


def _get_all(container: type[Any], parameters: tuple[str, ...], field: FieldInfo) -> Native:
    return Native("get", parameters, container._flags, _class_finder(field), container)


def _with_string_forms(field: FieldInfo, native: Native) -> Native:
    if field.value_type not in ("string", "bytes"):
        return native
    usual = native.parameters
    parameters = (*usual, "index" if native.role == "get" else "size")
    other_form = partial(strings.other_form, field, native.role, len(usual))
    required = len(usual) if native.role == "set" else 0
    return native._replace(
        other_forms=OtherForms(parameters, required, other_form),
        text_is_bytes=field.value_type == "bytes",
    )


def _writer(role: Literal["set", "add"], parameters: tuple[str, ...], field: FieldInfo) -> Native:
    return _with_string_forms(field, Native(role, parameters))


def _get_scalars(field: FieldInfo) -> Native:
    sequence = RepeatedNumbers if field.value_type in NUMBER_DTYPES else RepeatedField
    return _get_all(sequence, ("index",), field)


def _mutable_scalars(field: FieldInfo) -> Native:
    sequence = MutableRepeatedNumbers if field.value_type in NUMBER_DTYPES else MutableRepeatedField
    return _with_string_forms(field, _get_all(sequence, (), field))


def _clear(field: FieldInfo) -> Method:
    def clear(self: Owner) -> None:
        lib.tfn_clear_field(self._handle, field.number)

    return clear


def _release(unsafe: bool, field: FieldInfo) -> Method:
    return lambda self: own(
        message_classes[field.value_id], lib.tfn_release_child, self._handle, field.number, unsafe
    )


def _set_allocated(unsafe: bool, field: FieldInfo) -> Method:
    def set_allocated(self: Owner, message: Owner | None) -> None:
        given = handle_or_null(message, field.label, "a message or None")
        lib.tfn_set_allocated(self._handle, field.number, given, unsafe)

    return set_allocated


FACTORIES: dict[str, Callable[[FieldInfo], Method]] = {
    "get": partial(_get, _CONST),
    "set": partial(_writer, "set", ("value",)),
    "has": lambda field: Native("has"),
    "clear": _clear,
    "size": lambda field: Native("size"),
    "get_child": partial(_get, _CONST),
    "mutable_child": partial(_get, 0),
    "release": partial(_release, False),
    "unsafe_release": partial(_release, True),
    "set_allocated": partial(_set_allocated, False),
    "unsafe_set_allocated": partial(_set_allocated, True),
    "mutable_string": strings.mutable,
    "release_string": strings.release,
    "unsafe_release_string": strings.release,
    "set_allocated_string": strings.set_allocated,
    "unsafe_set_allocated_string": strings.set_allocated,
    "get_scalars": _get_scalars,
    "mutable_scalars": _mutable_scalars,
    "set_element": partial(_writer, "set", ("index", "value")),
    "add_scalar": partial(_writer, "add", ("value",)),
    "get_children": partial(_get_all, RepeatedField, ("index",)),
    "mutable_children": partial(_get_all, MutableRepeatedField, ("index",)),
    "add_child": lambda field: Native("add_child", find_class=_class_finder(field)),
    "get_map": partial(_get_all, MapField, ()),
    "mutable_map": partial(_get_all, MutableMapField, ()),
}


def oneof_methods(member: FieldInfo, cases: Callable[[int], object]) -> dict[str, Method]:
    """Make the methods of the oneof that `member` is in, by role."""

    def clear(self: Owner) -> None:
        lib.tfn_clear_oneof(self._handle, member.number)

    def case(self: Owner) -> object:
        return cases(lib.tfn_oneof_case(self._handle, member.number))

    return {"case": case, "clear_oneof": clear}
