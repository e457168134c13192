"""A repr that stays short however large the message is."""

from __future__ import annotations

from tfnative._core import Owner, abi, glue, lib
from tfnative._errors import OwnershipError, StalePointerError
from tfnative._schema.info import SINGULAR, FieldInfo, TypeInfo, type_key
from tfnative._schema.registry import enum_members
from tfnative._tensors.shapes import sizes_text

_MOST_FIELDS = 6
_MOST_DIMS = 8
_SIZE, _DIM, _UNKNOWN_RANK = 1, 2, 3


def shape_text(shape: Owner) -> str:
    """A TensorShapeProto as "[2, ?, 3]"."""
    if glue.get(shape, _UNKNOWN_RANK):
        return sizes_text(None)
    rank = glue.size(shape, _DIM)
    dims = (glue.child(shape, _DIM, Owner, abi.TFN_CONST, i) for i in range(min(rank, _MOST_DIMS)))
    return sizes_text([glue.get(dim, _SIZE) for dim in dims], has_more=rank > _MOST_DIMS)


def holds(field: FieldInfo, full_name: str) -> bool:
    return field.value_type == "message" and type_key(field.value_id) == full_name


def value_text(message: Owner, field: FieldInfo, *key: object, longest: int = 40) -> str:
    """One scalar in short. A long string is not read."""
    if field.value_type in ("string", "bytes"):
        size = glue.string_size(message, field.number, *key)
        is_long = size > (longest if field.value_type == "string" else longest // 4)
        if is_long or (field.is_shared and not key):
            return f"<{size} bytes>"
        if field.is_shared:  # the getter would count as a copy
            return repr(bytes(glue.view(message, field.number, 0, *key)))
    value = glue.get(message, field.number, *key)
    if field.value_type == "enum" and value in enum_members[field.value_id]:
        return enum_members[field.value_id][value].name
    return repr(value)


def _summary(message: Owner, field: FieldInfo) -> str | None:
    if field.cardinality != SINGULAR:
        size = glue.size(message, field.number)
        return f"<{size} {'item' if size == 1 else 'items'}>" if size else None
    if not glue.has(message, field.number):
        return None
    if holds(field, "tensorflow.TensorShapeProto"):
        return shape_text(glue.child(message, field.number, Owner, abi.TFN_CONST))
    return "{...}" if field.value_type == "message" else value_text(message, field)


def short_repr(message: Owner, info: TypeInfo) -> str:
    try:
        lib.tfn_type_of(message._handle)
        summaries = {field.name: _summary(message, field) for field in info.fields_in(message)}
    except StalePointerError:
        return f"<stale {info.name}>"
    except OwnershipError:
        return f"<{info.name} lent to C++>"
    shown = [f"{name}={summary}" for name, summary in summaries.items() if summary]
    if len(shown) > _MOST_FIELDS:
        shown[_MOST_FIELDS:] = ["..."]
    return f"<{' '.join([info.name, *shown])}>"
