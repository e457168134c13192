"""One path across repeated fields and maps, read in one native call."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tfnative._core import Buffer, Owner, abi, ffi, glue, handle_of, lib, own, type_id_of
from tfnative._core.buffers import COPIED, is_frozen_buffer, wire_source
from tfnative._messages.assign import NUMBER_DTYPES
from tfnative._schema import info as schema
from tfnative._schema.registry import message_classes
from tfnative._schema.units import cached_by_type

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer as BytesLike

    Values = NDArray[Any] | list[Any]

_PART = re.compile(r"""(\w+|\[[\w.]+\])(?:\[(?:"([^"]*)"|'([^']*)'|([^\]]*))\])?(?:\.(?!\Z)|\Z)""")


class _Plan(NamedTuple):
    steps: Any
    kept: list[dict[str, Any]]  # owns the keys that `steps` points to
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


def _make_plan(type_id: int, path: str) -> _Plan:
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
    return _Plan(ffi.new("tfn_private_step[]", steps), steps, value_type, value_id)


@cached_by_type
def _plans(type_id: int) -> Callable[[str], _Plan]:
    return lru_cache(maxsize=256)(partial(_make_plan, type_id))


def _values(found: Buffer, plan: _Plan) -> Values:
    if plan.value_type in NUMBER_DTYPES:
        return np.frombuffer(found, NUMBER_DTYPES[plan.value_type]).copy()
    data = memoryview(found)
    count = data[-8:].cast("q")[0]
    return glue.slices(data, data[-8 - 16 * count : -8], plan.value_type == "string")


def _from_message(message: Owner, plan: _Plan) -> Values:
    arguments = message._handle, plan.steps, len(plan.steps)
    if plan.value_type == "message":
        return glue.own_each(message_classes[plan.value_id], lib.tfn_private_column, *arguments)
    return _values(own(Buffer, lib.tfn_private_column, *arguments), plan)


def _from_bytes(data: BytesLike, type_id: int, plan: _Plan) -> Values:
    # Nothing that is given back points into a read-only mapping, so the scan need not copy it.
    scanned, mode = wire_source(data, alias=is_frozen_buffer(data))
    if mode == COPIED and lib.tfn_private_watching() & abi.TFN_WATCH_COPIES:
        glue.parse(Owner, type_id, None, scanned, mode, 0)  # counts the payloads in that copy
    with ffi.from_buffer(scanned) as start:
        arguments = type_id, start, len(start), plan.steps, len(plan.steps)
        found: Buffer | None = own(Buffer, lib.tfn_private_wire_column, *arguments)
    if found is not None:
        return _values(found, plan)
    source = wire_source(scanned, alias=plan.value_type != "message" or None)
    return _from_message(glue.parse(Owner, type_id, None, *source, 0), plan)


def column(msg: Owner | BytesLike, path: str, cls: type[Owner] | None = None) -> Values:
    """Give every value at a path such as "node.op": a NumPy array for numbers, else a list.

    A repeated field or a map on the way gives all its values, a map's in the order of its keys.
    `node[0]` and `attr[T]` pick one, and `attr.key` gives a map's keys. An extension is
    written in brackets, as in `options.[pkg.name].size`. An unset field or a missing
    key gives the default, so that columns of one message line up. Messages come as const pointers.

    With `cls`, the first argument is any buffer of that type's wire bytes. The result, or the
    DecodeError, is the one that parsing first would give, but no message is built.
    """
    if not isinstance(path, str):
        raise TypeError(f"the path must be a str such as 'node.op', not {type(path).__name__}")
    given: Any = msg
    if cls is None:
        handle = handle_of(msg, "column()", "a message, or wire bytes with their class")
        return _from_message(given, _plans(lib.tfn_type_of(handle))(path))
    type_id = type_id_of(cls, "column()")
    return _from_bytes(given, type_id, _plans(type_id)(path))
