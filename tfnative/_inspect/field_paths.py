"""Paths such as "node.attr[T].type", as the steps that the library follows."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from tfnative._core import abi, ffi
from tfnative._messages.assign import NUMBER_DTYPES
from tfnative._schema import info as schema
from tfnative._schema.units import cached_by_type

_PART = re.compile(r"""(\w+|\[[\w.]+\])(?:\[(?:"([^"]*)"|'([^']*)'|([^\]]*))\])?(?:\.(?!\Z)|\Z)""")


class FieldPath(NamedTuple):
    steps: Any
    listed: list[dict[str, Any]]  # the same, and the owner of the keys that `steps` points to
    value_type: str
    value_id: int


def _split(path: str) -> list[tuple[str, str | None]]:
    """Each field's name, and what its brackets hold."""
    parts: list[tuple[str, str | None]] = []
    position = 0
    while position < len(path) or not parts:
        match = _PART.match(path, position)
        if match is None:
            raise ValueError(
                f"cannot read the path {path!r} from character {position + 1}; "
                "write one like 'node.op', 'node[0].input' or 'node.attr[T].type'"
            )
        name, *keys = match.groups()
        parts.append((name, next((key for key in keys if key is not None), None)))
        position = match.end()
    return parts


def _pick_one(field: schema.FieldInfo, key: str) -> dict[str, Any]:
    if field.cardinality == schema.SINGULAR:
        raise ValueError(f"{field.label} is neither repeated nor a map, so it takes no [{key}]")
    if field.key_type == "string":
        text = key.encode()
        return {"pick": abi.TFN_PICK_ONE, "text": ffi.new("char[]", text), "text_size": len(text)}
    if field.key_type == "bool":
        if key.lower() not in ("true", "false"):
            raise ValueError(f"{field.label} takes true or false in brackets, not [{key}]")
        return {"pick": abi.TFN_PICK_ONE, "number": key.lower() == "true"}
    if not re.fullmatch(r"-?[0-9]+", key):
        raise ValueError(f"{field.label} takes an integer in brackets, not [{key}]")
    number = int(key)
    limits = np.iinfo(NUMBER_DTYPES[field.key_type or "int64"])
    if not limits.min <= number <= limits.max:
        error = OverflowError if field.key_type else IndexError
        raise error(f"{field.label}: {number} is out of range")
    return {"pick": abi.TFN_PICK_ONE, "number": number - 2**64 if number >= 2**63 else number}


def _resolve(type_id: int, path: str) -> FieldPath:
    parts = _split(path)[::-1]
    steps: list[dict[str, Any]] = []
    label, value_type, value_id = "", "message", type_id
    while parts:
        name, key = parts.pop()
        if value_type != "message":
            raise ValueError(f"{label} holds {value_type} values, which have no field {name!r}")
        info = schema.type_info(value_id)
        fields = info.all_fields()
        if (field := fields.get(name)) is None:
            raise ValueError(f"{info.name} has no field named {name!r}; it has {', '.join(fields)}")
        label, value_type, value_id = field.label, field.value_type, field.value_id
        step: dict[str, Any] = {"field": field.number, "pick": abi.TFN_PICK_ALL}
        if key is not None:
            step |= _pick_one(field, key)
        elif field.cardinality == schema.MAP and parts[-1:] in ([("key", None)], [("value", None)]):
            side, _ = parts.pop()
            if side == "key":
                step["pick"], value_type = abi.TFN_PICK_KEYS, field.key_type
        steps.append(step)
    return FieldPath(ffi.new("tfn_private_step[]", steps), steps, value_type, value_id)


@cached_by_type
def paths_of(type_id: int) -> Callable[[str], FieldPath]:
    return lru_cache(maxsize=256)(partial(_resolve, type_id))
