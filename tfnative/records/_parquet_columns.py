"""What holds for a Parquet column as a whole, though it is written a few rows at a time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tfnative._errors import EncodeError
from tfnative._io.parquet import ParquetTable, pyarrow
from tfnative.records._writer import Writer

_PLAIN_DOUBLES = re.compile(r"(?:(?:large_|fixed_size_)?list<\w+: )*double(?: not null|>|\[\d+\])*")


def _leaf(arrow_type: Any) -> Any:
    while hasattr(arrow_type := getattr(arrow_type, "storage_type", arrow_type), "value_type"):
        arrow_type = arrow_type.value_type
    return arrow_type


def require_one_kind(parts: Sequence[str], schemas: Sequence[Any]) -> None:
    """Raise if a column holds integers in one part and floats in another.

    pandas writes a column of integers as floats in each part where it has a gap.
    """
    types, first = pyarrow().types, dict[str, tuple[object, str, Any]]()
    for part, schema in zip(parts, schemas, strict=True):
        for field in schema:
            if not types.is_null(leaf := _leaf(field.type)):
                kind = types.is_floating(leaf), types.is_integer(leaf) or types.is_boolean(leaf)
                known, where, other = first.setdefault(field.name, (kind, part, leaf))
                if kind != known:
                    raise EncodeError(
                        f"the column {field.name!r} is {other} in {where}, and {leaf} in {part}"
                    )


def _numbers(column: Any) -> Any:
    while hasattr(column.type, "value_type"):
        column = pyarrow("compute").list_flatten(column)
    values = column.drop_null().to_numpy()
    return values[np.isfinite(values)]


def _narrowed(arrow_type: Any) -> Any:
    pa = pyarrow()
    if not hasattr(arrow_type, "value_type"):
        return pa.float32()
    inner = _narrowed(arrow_type.value_type)
    return (
        pa.list_(inner, arrow_type.list_size)
        if hasattr(arrow_type, "list_size")
        else pa.large_list(inner)
    )


def _doubles(rows: Any) -> list[str]:
    """The columns of float64, or of plain lists of that."""
    return [field.name for field in rows.schema if _PLAIN_DOUBLES.fullmatch(str(field.type))]


class Rounding:
    """Writes a table's rows, and rounds a column of doubles if it has a fraction anywhere.

    `write_batch` takes whole floats for integers, but a few rows may be whole by chance.
    """

    def __init__(self, table: ParquetTable) -> None:
        self._table = table

    @cached_property
    def _with_fractions(self) -> set[str]:
        return {
            name
            for _, rows in self._table.pieces()
            for name in _doubles(rows)
            if (_numbers(rows.column(name)) % 1).any()
        }

    def write(self, writer: Writer, rows: Any) -> None:
        try:
            return writer.write_batch(rows)
        except EncodeError:
            if not (names := _doubles(rows)):
                raise
        for name in self._with_fractions.intersection(names):
            column, place = rows.column(name), rows.schema.get_field_index(name)
            if place >= 0 and abs(_numbers(column)).max(initial=0) <= np.finfo(np.float32).max:
                field = rows.schema.field(place).with_type(_narrowed(column.type))
                rows = rows.set_column(place, field, column.cast(field.type))
        return writer.write_batch(rows)
