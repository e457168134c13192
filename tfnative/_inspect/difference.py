"""One difference, and the path that says where it is."""

from __future__ import annotations

import json
from typing import NamedTuple

ABSENT = "(absent)"
_NOT_COMPARED = "(not compared)"
_LONGEST_NAME = 2000  # a name is repeated in the path of everything beneath it


class Difference(NamedTuple):
    """One place where two things differ, as `diff` gives it.

    `path` says where. `left` and `right` are the values there, as short text, or "(absent)". `note`
    adds detail, such as how many elements differ. `str()` gives all of it on one line.
    """

    path: str
    left: str
    right: str
    note: str = ""

    def __str__(self) -> str:
        if self.left == self.right == _NOT_COMPARED:
            return f"{self.path}: not compared: {self.note}"
        return f"{self.path}: {self.left} != {self.right}" + (self.note and f" ({self.note})")


Difference.__module__ = "tfnative"


def not_compared(path: str, reason: str) -> Difference:
    return Difference(path, _NOT_COMPARED, _NOT_COMPARED, reason)


def clipped(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}...{name[3 - half :]}"


def join_path(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def key_path(path: str, key: object) -> str:
    if isinstance(key, bytes):
        key = key.decode(errors="backslashreplace")
    return f"{path}[{clipped(json.dumps(key, ensure_ascii=False))}]"


def require_tolerance(rtol: float, atol: float) -> None:
    if not (rtol >= 0 and atol >= 0):
        raise ValueError(f"a tolerance must be zero or more, not rtol={rtol} and atol={atol}")
