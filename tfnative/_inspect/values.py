"""Reading any field's value by its descriptor, and showing that value in short."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfnative._core import Owner, abi, glue, lib, own
from tfnative._inspect.column import column
from tfnative._inspect.difference import ABSENT
from tfnative._messages.repr import short_repr
from tfnative._schema import info as schema
from tfnative._schema.info import FieldInfo, TypeInfo
from tfnative._schema.registry import enum_members, message_classes

_LONGEST_STRING = 60


def info_of(message: Owner) -> TypeInfo:
    return schema.type_info(lib.tfn_type_of(message._handle))


def read_value(message: Owner, field: FieldInfo, *key: object) -> Any:
    if field.value_type == "message":
        return glue.child(message, field.number, Owner, abi.TFN_CONST, *key)
    return glue.get(message, field.number, *key)


def map_entries(message: Owner, field: FieldInfo) -> dict[Any, Any]:
    keys = glue.get_all(message, field.number)
    if not any(isinstance(key, bytes) for key in keys):
        return {key: read_value(message, field, key) for key in keys}
    # proto2 lets in a key that is not UTF-8, which no lookup takes.
    values: Any = column(pointer_to(message), field.name)
    return dict(zip(keys, values if isinstance(values, list) else values.tolist(), strict=True))


def pointer_to(message: Owner) -> Any:
    """A const pointer of the message's own class."""
    cls = message_classes[lib.tfn_type_of(message._handle)]
    return own(cls, lib.tfn_share, message._handle, abi.TFN_CONST)


def value_text(value: Any, field: FieldInfo | None = None, start: int = 0) -> str:
    if value is None:
        return ABSENT
    if isinstance(value, Owner):
        return short_repr(value, info_of(value))
    if isinstance(value, str | bytes):
        end = start + _LONGEST_STRING
        before, after = "..." if start else "", "..." if len(value) > end else ""
        return f"{before}{value[start:end]!r}{after}"
    if field and field.value_type == "enum" and value in enum_members[field.value_id]:
        return enum_members[field.value_id][value].name
    return str(np.float32(value) if field and field.value_type == "float" else value)


def value_texts(left: Any, right: Any, field: FieldInfo | None = None) -> tuple[str, str]:
    """Give both values as short text. Long strings are shown from just before they part."""
    start = 0
    if isinstance(left, str | bytes) and type(left) is type(right):
        while left[start : start + _LONGEST_STRING] == right[start : start + _LONGEST_STRING]:
            if start > len(left):
                break
            start += _LONGEST_STRING // 2
    return value_text(left, field, start), value_text(right, field, start)
