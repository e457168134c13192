"""A factory for each role in _naming.py: given a field and a form, it makes that accessor."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from tfnative._core import Owner, abi, lib, own
from tfnative._core.glue import child, erase, has, put, splice
from tfnative._messages.accessors import oneof_methods as pointer_oneof_methods
from tfnative._messages.native import Method, Native
from tfnative._schema.info import FieldInfo
from tfnative.java._builder import Builder
from tfnative.java._collections import FieldMap, MutableFieldMap, list_class
from tfnative.java._enums import java_members
from tfnative.java._kept_views import clear_keeping_views, kept
from tfnative.java._naming import Form
from tfnative.java._registry import BUILDER, BUILT, java_classes, remembered
from tfnative.java._values import acceptor, position, reader, reads_raw
from tfnative.java._writing import add_all, put_all

_END = abi.TFN_END
_ABSENT: Any = object()


def _native_read(field: FieldInfo, form: Form, *key: str) -> Native | None:
    if reads_raw(field, form):
        return Native("get", key)
    if field.value_type == "enum":
        members = partial(java_members.__getitem__, field.value_id)
        return Native("get", key, find_class=members)
    if field.value_type == "message" and form != "builder":
        # A built message gives its child as it is, where a builder has to copy it.
        cls = partial(java_classes.__getitem__, field.value_id)
        return Native("get", key, BUILT, cls, delegate=(Builder, reader(field, form)))
    return None


def _get(field: FieldInfo, form: Form) -> Method:
    read = reader(field, form)
    return _native_read(field, form) or (lambda self: read(self))


def _get_element(field: FieldInfo, form: Form) -> Method:
    read = reader(field, form)
    return _native_read(field, form, "index") or (lambda self, index: read(self, index))


def _get_or_throw(field: FieldInfo, form: Form) -> Method:
    read = reader(field, form)
    return _native_read(field, form, "key") or (lambda self, key: read(self, key))


def _set(field: FieldInfo, form: Form) -> Method:
    if (accept := acceptor(field, form)) is None:
        return Native("set", ("value",), returns_self=True)

    def set_value(self: Owner, value: object) -> Owner:
        put(self, field.number, accept(value))
        return self

    return set_value


def _set_element(field: FieldInfo, form: Form) -> Method:
    if (accept := acceptor(field, form)) is None:
        return Native("set", ("index", "value"), returns_self=True)

    def set_element(self: Owner, index: object, value: object) -> Owner:
        put(self, field.number, accept(value), index)
        return self

    return set_element


def _clear(field: FieldInfo, form: Form) -> Method:
    number = field.number

    def clear(self: Owner) -> Owner:
        clear_keeping_views(self, number, partial(lib.tfn_clear_field, self._handle, number))
        return self

    return clear


def _merge(field: FieldInfo, form: Form) -> Method:
    number = field.number

    def merge(self: Owner, value: object) -> Owner:
        if has(self, number) and isinstance(value, Owner):
            target = child(self, number, Owner, BUILDER)
            lib.tfn_merge_from(target._handle, value._handle)
        else:  # this also refuses a bad value, and before the field is set
            put(self, number, value)
        return self

    return merge


def _add(field: FieldInfo, form: Form) -> Method:
    if (accept := acceptor(field, form)) is None:
        return Native("add", ("value",), returns_self=True)

    def add(self: Owner, value: object) -> Owner:
        splice(self, field.number, _END, 0, (accept(value),))
        return self

    return add


def _add_or_insert(field: FieldInfo, form: Form) -> Method:
    number = field.number

    def add(self: Owner, index_or_value: object, value: object = _ABSENT, /) -> Owner:
        if value is _ABSENT:
            splice(self, number, _END, 0, (index_or_value,))
        else:
            splice(self, number, position(field, index_or_value), 0, (value,))
        return self

    return add


def _add_all(field: FieldInfo, form: Form) -> Method:
    accept = acceptor(field, form)

    def add(self: Owner, values: Iterable[object]) -> Owner:
        add_all(self, field, accept, values)
        return self

    return add


def _add_builder(field: FieldInfo, form: Form) -> Method:
    def add(self: Owner, index: int = _ABSENT) -> Any:
        start = _END if index is _ABSENT else position(field, index)
        cls = java_classes[field.value_id].Builder
        return remembered(own(cls, lib.tfn_add_child, self._handle, field.number, start, BUILDER))

    return add


def _remove(field: FieldInfo, form: Form) -> Method:
    def remove(self: Owner, index: int) -> Owner:
        splice(self, field.number, position(field, index), 1, ())
        return self

    return remove


def _get_list(field: FieldInfo, form: Form) -> Method:
    sequence, read = list_class(field, reads_raw(field, form)), reader(field, form)
    if form == "builder":
        return lambda self: sequence(self, field, read)
    return lambda self: kept(sequence(self, field, read))


def _get_map(field: FieldInfo, form: Form) -> Method:
    read = reader(field, form)
    return lambda self: kept(FieldMap(self, field, read))


def _mutable_map(field: FieldInfo, form: Form) -> Method:
    read, accept = reader(field, form), acceptor(field, form)
    return lambda self: MutableFieldMap(self, field, read, accept)


def _get_or_default(field: FieldInfo, form: Form) -> Method:
    read = reader(field, form)
    return lambda self, key, default: read(self, key) if has(self, field.number, key) else default


def _put(field: FieldInfo, form: Form) -> Method:
    set_element = _set_element(field, form)
    if isinstance(set_element, Native):
        return set_element._replace(parameters=("key", "value"))
    return lambda self, key, value: set_element(self, key, value)


def _put_all(field: FieldInfo, form: Form) -> Method:
    accept = acceptor(field, form)

    def put_entries(self: Owner, entries: Mapping[Any, Any]) -> Owner:
        put_all(self, field, accept, entries)
        return self

    return put_entries


def _erase(field: FieldInfo, form: Form) -> Method:
    def remove(self: Owner, key: object) -> Owner:
        erase(self, field.number, key)
        return self

    return remove


FACTORIES: dict[str, Callable[[FieldInfo, Form], Method]] = {
    "get": _get,
    "set": _set,
    "has": lambda field, form: Native("has"),
    "clear": _clear,
    "merge": _merge,
    "count": lambda field, form: Native("size"),
    "get_element": _get_element,
    "get_list": _get_list,
    "set_element": _set_element,
    "add": _add,
    "add_or_insert": _add_or_insert,
    "add_all": _add_all,
    "add_builder": _add_builder,
    "remove": _remove,
    "contains": lambda field, form: Native("has", ("key",)),
    "get_map": _get_map,
    "get_or_default": _get_or_default,
    "get_or_throw": _get_or_throw,
    "mutable_map": _mutable_map,
    "put": _put,
    "put_all": _put_all,
    "erase": _erase,
}


def oneof_methods(member: FieldInfo, cases: Callable[[int], object]) -> dict[str, Method]:
    """By role, the methods of the oneof that `member` is in."""

    def clear(self: Owner) -> Owner:
        lib.tfn_clear_oneof(self._handle, member.number)
        return self

    return pointer_oneof_methods(member, cases) | {"clear_oneof": clear}
