"""Whether a type of ours and one of Google's protobuf read the same bytes in the same way."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from tfnative._schema import info as schema
from tfnative._schema.units import cached_by_type


def _is_repeated(field: Any) -> bool:
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == 3)


def _enum_conflict(ours: dict[str, int], theirs: Any, may_rename: bool) -> str | None:
    for value in theirs.values:
        if ours.get(value.name, value.number) != value.number:
            return f"{value.name} is {ours[value.name]} here and {value.number} there"
    for name, number in ours.items():
        other = theirs.values_by_number.get(number)
        if (
            other
            and name not in theirs.values_by_name
            and other.name not in ours
            and not may_rename
        ):
            return f"the value {number} is {name} here and {other.name} there"
    return None


def _field_conflict(ours: schema.FieldInfo, theirs: Any, may_rename: bool) -> str | None:
    if (named := theirs.fields_by_name.get(ours.name)) and named.number != ours.number:
        return f"it is field {ours.number} here and {named.number} there"
    if (other := theirs.fields_by_number.get(ours.number)) is None:
        return None  # one side is newer, and the other keeps the field as unknown
    if other.name != ours.name and not may_rename:
        return f"field {ours.number} is {other.name} there"
    if (other.type, _is_repeated(other)) != (ours.type_number, ours.cardinality != schema.SINGULAR):
        return "it has another type there"
    if other.enum_type is not None:
        return _enum_conflict(
            schema.enum_named(ours.named_type).values, other.enum_type, may_rename
        )
    return None


def _conflict(type_id: int, descriptor: Any) -> str | None:
    waiting, seen = [(schema.type_info(type_id), descriptor)], set()
    while waiting:
        ours, theirs = waiting.pop()
        if (pair := (ours.key, theirs.full_name)) in seen:
            continue
        seen.add(pair)
        # TensorFlow renames a field that it retires, but never gives its number a new meaning.
        may_rename = ours.unit is None
        for field in ours.fields.values():
            if reason := _field_conflict(field, theirs, may_rename):
                return f"{field.label}: {reason}"
            other = theirs.fields_by_number.get(field.number)
            if other is not None and other.message_type is not None:
                waiting.append((schema.type_named(field.named_type), other.message_type))
    return None


@cached_by_type
def _conflicts(type_id: int) -> Callable[[Any], str | None]:
    return lru_cache(maxsize=256)(partial(_conflict, type_id))


def require_agreement(type_id: int, descriptor: Any) -> None:
    if reason := _conflicts(type_id)(descriptor):
        raise TypeError(
            f"the two types named {descriptor.full_name} are of different schemas: {reason}"
        )
