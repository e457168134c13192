"""Whether a type of ours and one of Google's protobuf read the same bytes in the same way."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from tfnative._core import lib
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


def _field_conflict(
    ours: schema.FieldInfo, theirs: dict[str, Any], names: dict[int, str], may_rename: bool
) -> str | None:
    if (named := theirs.get(ours.name)) and named.number != ours.number:
        return f"it is field {ours.number} here and {named.number} there"
    if (name := names.get(ours.number)) is None:
        return None  # one side is newer, and the other keeps the field as unknown
    if name != ours.name and not may_rename:
        return f"field {ours.number} is {name} there"
    other = theirs[name]
    if (other.type, _is_repeated(other)) != (ours.type_number, ours.cardinality != schema.SINGULAR):
        return "it has another type there"
    if other.enum_type is not None:
        return _enum_conflict(
            schema.enum_named(ours.named_type).values, other.enum_type, may_rename
        )
    return None


def _conflict(type_id: int, descriptor: Any, _schema_changes: int) -> str | None:
    waiting, seen = [(schema.type_info(type_id), descriptor)], set()
    while waiting:
        ours, theirs = waiting.pop()
        if (pair := (ours.key, theirs.full_name)) in seen:
            continue
        seen.add(pair)
        # TensorFlow renames a field that it retires, but never gives its number a new meaning.
        may_rename = ours.unit is None
        by_name = dict(theirs.fields_by_name)
        if ours.is_extendable:
            extensions = theirs.file.pool.FindAllExtensions(theirs)
            by_name |= {f"[{one.full_name}]": one for one in extensions}
        names = {one.number: name for name, one in by_name.items()}
        for field in ours.all_fields().values():
            if reason := _field_conflict(field, by_name, names, may_rename):
                return f"{field.label}: {reason}"
            other = by_name.get(names.get(field.number, ""))
            if other is not None and other.message_type is not None:
                waiting.append((schema.type_named(field.named_type), other.message_type))
    return None


@cached_by_type
def _conflicts(type_id: int) -> Callable[[Any, int], str | None]:
    return lru_cache(maxsize=256)(partial(_conflict, type_id))


def require_agreement(type_id: int, descriptor: Any) -> None:
    if reason := _conflicts(type_id)(descriptor, lib.tfn_private_schema_changes()):
        raise TypeError(
            f"the two types named {descriptor.full_name} are of different schemas: {reason}"
        )
