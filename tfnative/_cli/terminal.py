"""Output, for a person at a terminal or as JSON."""

from __future__ import annotations

import argparse
import json
import math
import sys
from collections.abc import Container, Iterable, Sequence
from typing import Any

from tfnative._text.printing import escaped

# What a command found. It is printed as JSON, or turned into lines.
Summary = dict[str, Any]

_WIDEST_COLUMN = 120  # a longer cell sticks out, or every row would be padded to it


class CommandError(Exception):
    """A failure of a command, whose text is the one line to print."""


def printable(text: str) -> str:
    """Escape control characters, so that a file's strings cannot drive the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for a program")


def reason_for(error: Exception) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)


def table(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """Indented lines with aligned columns; those in `right` are right-aligned."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [
        max((len(cell) for cell in column if len(cell) <= _WIDEST_COLUMN), default=0)
        for column in zip(*cells, strict=True)
    ]
    return [
        "  "
        + "  ".join(
            cell.rjust(width) if index in right else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def print_escaped(lines: Iterable[str], form: str) -> None:
    """Print text or JSON, and escape the control characters above ASCII that those leave alone."""
    for line in lines:
        safe = line.isprintable()
        print(line if safe else "".join(c if c.isprintable() else escaped(c, form) for c in line))


def complain(message: str) -> None:
    print(printable(f"tfnative: {message}"), file=sys.stderr)


def _jsonable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, complex):
        return _jsonable([value.real, value.imag])
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)  # "NaN" or "Infinity": bare, they are not JSON
    return value


def print_json(summary: Summary) -> None:
    print(json.dumps(_jsonable(summary), indent=2))
