"""A message in a notebook: a tree that stays short, and in which nothing is markup."""

from __future__ import annotations

import html
import reprlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tfnative._core import Owner, abi, glue
from tfnative._errors import OwnershipError, StalePointerError
from tfnative._messages.repr import holds, shape_text, short_repr, value_text
from tfnative._schema.info import MAP, SINGULAR, FieldInfo, TypeInfo, type_info
from tfnative._tensors.dtypes import dtype_name

_MOST_LINES = 60
_MOST_MESSAGES, _MOST_SCALARS = 12, 6  # of one field
_LONGEST_STRING = 160
_DTYPE, _SHAPE = 1, 2

_short = reprlib.Repr()
_short.maxstring = _short.maxother = 60


@dataclass
class _Line:
    text: str
    closed: tuple[Owner, TypeInfo] | None = None  # a message whose fields are not shown yet
    children: list[_Line] = field(default_factory=list)


def _message_line(label: str, message: Owner, info: TypeInfo) -> _Line:
    if info.key == "tensorflow.TensorProto":
        shape = shape_text(glue.child(message, _SHAPE, Owner, abi.TFN_CONST))
        return _Line(f"{label}{info.name} {dtype_name(glue.get(message, _DTYPE))} {shape}")
    return _Line(f"{label}{info.name}", (message, info))


def _value_line(message: Owner, of: FieldInfo, *key: Any) -> _Line:
    label = of.name + "".join(f"[{_short.repr(part)}]" for part in key) + ": "
    if of.value_type != "message":
        return _Line(label + value_text(message, of, *key, longest=_LONGEST_STRING))
    child = glue.child(message, of.number, Owner, abi.TFN_CONST, *key)
    if holds(of, "tensorflow.TensorShapeProto"):
        return _Line(label + shape_text(child))
    return _message_line(label, child, type_info(of.value_id))


def _field_lines(message: Owner, of: FieldInfo) -> Iterator[_Line]:
    if of.cardinality == SINGULAR:
        if glue.has(message, of.number):
            yield _value_line(message, of)
        return
    size = glue.size(message, of.number)
    if of.cardinality != MAP and of.value_type != "message":
        values = [value_text(message, of, index) for index in range(min(size, _MOST_SCALARS))]
        if size > len(values):
            values.append(f"and {size - len(values):,} more")
        if values:
            yield _Line(f"{of.name}: [{', '.join(values)}]")
        return
    for index in range(min(size, _MOST_MESSAGES)):
        key = glue.key_at(message, of.number, index) if of.cardinality == MAP else [index]
        yield _value_line(message, of, *key)
    if size > _MOST_MESSAGES:
        yield _Line(f"{of.name}: and {size - _MOST_MESSAGES:,} more")


def _open(root: _Line) -> None:
    """Fill in the tree level by level, so that one deep field does not use up the lines."""
    waiting, count = deque([root]), 1
    while waiting:
        line = waiting.popleft()
        if line.closed is None:
            continue
        message, info = line.closed
        lines = [found for of in info.fields_in(message) for found in _field_lines(message, of)]
        if count + len(lines) > _MOST_LINES and line is not root:
            line.text += " ..."
            continue
        line.children = lines
        count += len(lines)
        waiting += lines


def _flattened(line: _Line, depth: int = 0) -> Iterator[str]:
    yield "  " * depth + line.text
    for child in line.children:
        yield from _flattened(child, depth + 1)


def html_tree(message: Owner, info: TypeInfo) -> str:
    try:
        _open(root := _message_line("", message, info))
        text = "\n".join(_flattened(root))
    except (StalePointerError, OwnershipError, LookupError):  # the last, if another thread cut it
        text = short_repr(message, info)
    return f"<pre>{html.escape(text)}</pre>"
