"""The differences between two Parquet tables, in their own types, so that nothing is rounded."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tfnative._inspect.difference import ABSENT, Difference, key_path, not_compared
from tfnative._io.parquet import ParquetTable

_LONGEST_VALUE = 60


def _places(schema: Any) -> dict[tuple[str, int], int]:
    """Give each column's index, by its name and by how often that name has come before."""
    seen, places = Counter[str](), {}
    for place, name in enumerate(schema.names):
        places[name, seen[name]] = place
        seen[name] += 1
    return places


def _type_differences(left: Any, right: Any) -> Iterator[Difference]:
    sides = [(schema, _places(schema)) for schema in (left, right)]
    for column in sorted({*sides[0][1], *sides[1][1]}):
        a, b = (schema.field(at[column]).type if column in at else None for schema, at in sides)
        if a is None or b is None or a != b:
            texts = (ABSENT if one is None else f"{one!s:.200}" for one in (a, b))
            yield Difference(key_path("columns", column[0]), *texts)


def _side_by_side(left: ParquetTable, right: ParquetTable) -> Iterator[tuple[Any, Any]]:
    """Batches of equal length, until either table ends."""
    firsts, seconds = (
        (batch for _, rows in side.pieces() for batch in rows.to_batches() if len(batch))
        for side in (left, right)
    )
    a, b = next(firsts, None), next(seconds, None)
    while a is not None and b is not None:
        rows = min(len(a), len(b))
        yield a.slice(0, rows), b.slice(0, rows)
        a = a.slice(rows) if rows < len(a) else next(firsts, None)
        b = b.slice(rows) if rows < len(b) else next(seconds, None)


def _agree(a: Any, b: Any, rtol: float, atol: float) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return _agree(list(a.values()), list(b.values()), rtol, atol)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(
            _agree(*pair, rtol, atol) for pair in zip(a, b, strict=True)
        )
    if isinstance(a, float) and isinstance(b, float) and a != b:
        if math.isfinite(a) and math.isfinite(b):
            return abs(a - b) <= atol + rtol * abs(b)
        return math.isnan(a) and math.isnan(b)
    return bool(a == b)


def _has_floats(arrow_type: Any) -> bool:
    return any(word in str(arrow_type) for word in ("float", "double"))


def _rows_that_differ(a: Any, b: Any, rtol: float, atol: float) -> Iterator[int]:
    if hasattr(a, "dictionary_decode"):
        a, b = a.dictionary_decode(), b.dictionary_decode()
    if a.equals(b):
        return
    has_floats = _has_floats(a.type)
    for row, (x, y) in enumerate(zip(a, b, strict=True)):
        if not (x.equals(y) or (has_floats and _agree(x.as_py(), y.as_py(), rtol, atol))):
            yield row


def table_differences(
    left: ParquetTable, right: ParquetTable, *, rtol: float, atol: float
) -> Iterator[Difference]:
    parts = [side.schemas_and_rows() for side in (left, right)]
    told = set(first := list(_type_differences(parts[0][0][0], parts[1][0][0])))
    yield from first
    if len(set(counts := [sum(rows for _, rows in side) for side in parts])) > 1:
        yield Difference("rows", *(f"{count:,}" for count in counts))
    start = 0
    for a, b in _side_by_side(left, right):
        yield from (
            new := [one for one in _type_differences(a.schema, b.schema) if one not in told]
        )
        told.update(new)
        others = _places(b.schema)
        for column, place in _places(a.schema).items():
            if column not in others or a.column(place).type != b.column(others[column]).type:
                continue
            x, y = a.column(place), b.column(others[column])
            for row in _rows_that_differ(x, y, rtol, atol):
                texts = (f"{values[row]!s:.{_LONGEST_VALUE}}" for values in (x, y))
                yield Difference(key_path(f"row[{start + row}]", column[0]), *texts)
        start += len(a)


def rounded_columns(table: ParquetTable) -> Iterator[Difference]:
    """The columns that lose digits when a table is made into Examples to be compared with some."""
    fields = (field for schema, _ in table.schemas_and_rows() for field in schema)
    for name in dict.fromkeys(field.name for field in fields if "double" in str(field.type)):
        yield not_compared(key_path("columns", name), "a record has only a float64's first digits")
