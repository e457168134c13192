"""Dicts and lists as JSON text, and a place in that text as a path among them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

from tfnative._errors import DecodeError
from tfnative._text.slips import PLACE

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_BIG_FLOATS = re.compile(rf"{_STRING}|(?<![\d.])(\d(?:\.\d+)?e\+\d+)")
_STRUCTURE = re.compile(rf"({_STRING}):|{_STRING}|[][{{}},]")


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    is_array = getattr(getattr(value, "dtype", None), "kind", "?") in "biufU"
    # A long double has no plainer form, and gives itself.
    if is_array and hasattr(value, "tolist") and type(listed := value.tolist()) is not type(value):
        return listed
    is_bytes = isinstance(value, bytes | bytearray | memoryview)
    hint = "; give bytes as a str in base64" if is_bytes else ""
    raise TypeError(f"from_dict() takes what JSON can hold, not {type(value).__name__}{hint}")


def json_of(value: object) -> bytes:
    """In ASCII, on one line."""
    try:
        text = json.dumps(value, default=_plain)
    except RecursionError:
        raise DecodeError("the dict nests past the depth limit of 100") from None
    except ValueError as error:  # it holds itself, or an integer of thousands of digits
        raise DecodeError(f"the dict cannot be JSON: {error}") from None
    if "e+" in text:  # in an integer field, a big float's shortest digits would be another number
        text = _BIG_FLOATS.sub(lambda one: str(int(float(one[1]))) if one[1] else one[0], text)
    return text.encode()


def _path_at(text: str, offset: int) -> str:
    steps: list[str | int] = []
    for token in _STRUCTURE.finditer(text):
        if token.start() > offset or (token.start() == offset and not token[1]):
            break
        if token[1]:
            steps[-1] = token[1]
        elif token[0] in "[{":
            steps.append(0 if token[0] == "[" else "")
        elif token[0] in "]}":
            steps.pop()
        elif token[0] == "," and isinstance(steps[-1], int):
            steps[-1] += 1
    return "".join(f"[{step!s:.80}]" for step in steps[-8:])


def with_path(reason: str, text: bytes) -> str:
    """The parser's reason, with a path in place of a column that the caller has never seen."""
    if not (place := PLACE.match(reason)):
        return reason
    path = _path_at(text.decode(), int(place[2]) - 1)
    return f"at {path}: " * bool(path) + reason[place.end() :]
