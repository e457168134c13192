"""The columns of an Arrow table or a data frame, with its index among them where that is data."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from tfnative._errors import EncodeError
from tfnative._io.parquet import DASK_INDEX, pyarrow, with_range_index
from tfnative._tensors.conversion import is_from
from tfnative.records._arrow import FEATURE_LIST_MARK

# A name, the values, and whether they are marked as a feature list.
Field = tuple[str, Any, bool]

_EXTENSION = b"ARROW:extension:name"


def _index_name(name: object, level: int, levels: int, is_integer: bool) -> str | None:
    """Name an index's column as pandas would, or give None if it only numbers the rows."""
    if name not in (None, DASK_INDEX):
        return str(name)
    if levels > 1:
        return f"level_{level}"
    return None if is_integer else "index"


def _of_pandas(frame: Any) -> list[Field]:
    fields, index = [], frame.index
    for level, given in enumerate(index.names):
        values = index.get_level_values(level)
        is_integer = getattr(values.dtype, "kind", "") in ("i", "u") or not len(values)
        if (name := _index_name(given, level, index.nlevels, is_integer)) is not None:
            # set_index(drop=False) leaves the same values in a column.
            series = values.to_series(index=index)
            if not (list(frame.columns).count(given) == 1 and frame[given].equals(series)):
                fields.append((name, series, False))
    return fields + [(str(name), series, False) for name, series in frame.items()]


def require_understood(field: Any) -> None:
    """Raise for an extension type that pyarrow does not know, and gives as its bare storage."""
    if name := (field.metadata or {}).get(_EXTENSION):
        raise TypeError(f"the extension type {name.decode(errors='replace')!r} is not understood")
    for number in range(field.type.num_fields):
        require_understood(field.type.field(number))


def require_no_objects(dtype: Any) -> None:
    """Raise for a dtype of Polars that Arrow cannot hold, such as objects or 128-bit integers."""
    if is_from("polars", dtype, "Object", "Int128", "UInt128", "Extension", "BaseExtension"):
        raise TypeError(f"Polars' {dtype} is not understood; give its values as a list")
    if (inner := getattr(dtype, "inner", None)) is not None:
        require_no_objects(inner)


def _index_names(table: Any) -> dict[str, str | None]:
    """Give each field that pandas made of an index its name as a column, or None to drop it."""
    about = table.schema.pandas_metadata or {}
    levels = about.get("index_columns") or [n for n in table.schema.names if _is_made_up(n)]
    given = {column.get("field_name"): column.get("name") for column in about.get("columns", ())}
    names = {}
    for level, field in enumerate(levels):
        if isinstance(field, str) and _is_made_up(field) and field in table.schema.names:
            name = None if given.get(field) == field else given.get(field)
            values = table.column(field)
            is_integer = pyarrow().types.is_integer(values.type) or not len(values)
            is_twin = table.schema.names.count(name) == 1 and table.column(name).equals(values)
            names[field] = None if is_twin else _index_name(name, level, len(levels), is_integer)
    return names


def _is_made_up(name: str) -> bool:
    return name == DASK_INDEX or bool(re.fullmatch(r"__index_level_\d+__", name))


def _of_arrow(given: Any) -> list[Field]:
    table = pyarrow().table(given)
    table = with_range_index(table, 0, len(table))
    names, fields = _index_names(table), []
    for field, column in zip(table.schema, table.columns, strict=True):
        if (name := names.get(field.name, field.name)) is not None:
            try:
                require_understood(field)
            except TypeError as error:
                raise TypeError(f"the column {name!r}: {error}") from None
            fields.append((name, column, FEATURE_LIST_MARK in (field.metadata or ())))
    return fields


def fields_of(given: Any) -> list[Field]:
    if is_from("pandas", given, "DataFrame"):
        fields = _of_pandas(given)
    elif is_from("polars", given, "DataFrame"):
        fields = [(series.name, series, False) for series in given.get_columns()]
    elif is_from("pandas", given, "Series", "Index") or is_from("polars", given, "Series"):
        raise TypeError("expected a table, not one column; give it as {name: column}")
    else:
        fields = _of_arrow(given)
    for name, count in Counter(name for name, _, _ in fields).items():
        if count > 1:
            raise EncodeError(f"the column {name!r} is given {count} times")
    return fields
