"""A repr that stays short however large the message is."""

from __future__ import annotations

from tfnative._core import Owner, glue, lib
from tfnative._errors import OwnershipError, StalePointerError
from tfnative._schema.info import SINGULAR, FieldInfo, TypeInfo
from tfnative._schema.registry import enum_members

_MOST_FIELDS = 6
_LONGEST_STRING = 40


def _summary(message: Owner, field: FieldInfo) -> str | None:
    if field.cardinality != SINGULAR:
        size = glue.size(message, field.number)
        return f"<{size} item{'s' * (size > 1)}>" if size else None
    if not glue.has(message, field.number):
        return None
    if field.value_type == "message":
        return "{...}"
    if field.value_type in ("string", "bytes"):
        size = glue.string_size(message, field.number)
        if size > (_LONGEST_STRING if field.value_type == "string" else _LONGEST_STRING // 4):
            return f"<{size} bytes>"
    value = glue.get(message, field.number)
    if field.value_type == "enum" and value in enum_members[field.value_id]:
        return enum_members[field.value_id][value].name
    return repr(value)


def short_repr(message: Owner, info: TypeInfo) -> str:
    try:
        lib.tfn_type_of(message._handle)
        summaries = {name: _summary(message, field) for name, field in info.fields.items()}
    except StalePointerError:
        return f"<stale {info.name}>"
    except OwnershipError:
        return f"<{info.name} lent to C++>"
    shown = [f"{name}={summary}" for name, summary in summaries.items() if summary]
    if len(shown) > _MOST_FIELDS:
        shown[_MOST_FIELDS:] = ["..."]
    return f"<{' '.join([info.name, *shown])}>"
