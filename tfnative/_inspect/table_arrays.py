"""A table's columns as plain arrays. A list of varying length is its values and its row splits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._errors import TensorError
from tfnative._io.parquet import ParquetTable, pyarrow

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _splits_name(column: str, level: int) -> str:
    return f"{column}.row_splits" + (f"_{level + 1}" if level else "")


def _add(found: dict[str, Any], name: str, value: Any) -> None:
    if name in found:
        raise TensorError(f"two arrays would be named {name!r:.200}")
    found[name] = value


def batch_arrays(batch: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    """Give a batch of `records.batches` as plain arrays, with row splits for each ragged level."""
    arrays: dict[str, NDArray[Any]] = {}
    for name, column in batch.items():
        level = 0
        while not isinstance(column, np.ndarray):
            _add(arrays, _splits_name(name, level), column.row_splits)
            column, level = column.values, level + 1
        _add(arrays, name, column)
    return arrays


def _list_sizes(arrow_type: Any) -> list[int | None]:
    """Give the size of each level of lists.

    Only those beneath every ragged level count as fixed.
    """
    sizes, types = [], pyarrow().types
    while (
        types.is_list(arrow_type)
        or types.is_large_list(arrow_type)
        or types.is_fixed_size_list(arrow_type)
    ):
        sizes.append(getattr(arrow_type, "list_size", None))
        arrow_type = arrow_type.value_type
    ragged = max((level + 1 for level, size in enumerate(sizes) if size is None), default=0)
    return [None] * ragged + sizes[ragged:]


def _elements(values: Any) -> NDArray[Any]:
    pa = pyarrow()
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    checks = pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean
    is_text = str(values.type).removeprefix("large_") in ("string", "binary")
    if not is_text and not any(check(values.type) for check in checks):
        raise TensorError(f"no tensor holds {values.type!s:.200}")
    return np.asarray(values.to_numpy())


class TableArrays(Mapping[str, "NDArray[Any]"]):
    """A Parquet table, read one column at a time. A null list is an empty one."""

    def __init__(self, table: ParquetTable) -> None:
        schemas = [schema for schema, _ in table.schemas_and_rows()]
        self._table, self._schema = table, schemas[0]
        for part, schema in zip(table.parts, schemas, strict=True):
            if not schema.equals(self._schema):
                raise TensorError(f"{part} has other columns than {table.parts[0]}")
        self._arrays: dict[str, tuple[str, int | None]] = {}  # a column, and a level of splits
        for field in self._schema:
            for level in range(_list_sizes(field.type).count(None)):
                _add(self._arrays, _splits_name(field.name, level), (field.name, level))
            _add(self._arrays, field.name, (field.name, None))

    def __len__(self) -> int:
        return len(self._arrays)

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def _column(self, name: str) -> Any:
        chunks = [one for _, rows in self._table.pieces(name) for one in rows.column(name).chunks]
        return pyarrow().chunked_array(chunks, self._schema.field(name).type)

    def __getitem__(self, key: str) -> NDArray[Any]:
        name, wanted = self._arrays[key]
        values, compute = self._column(name), pyarrow("compute")
        shape = [len(values)]
        for level, size in enumerate(_list_sizes(values.type)):
            if level == wanted:
                lengths = compute.list_value_length(values).fill_null(0).to_numpy()
                return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
            if size is not None and values.null_count:
                break
            values = compute.list_flatten(values)
            shape = [len(values)] if size is None else [*shape, size]
        if values.null_count:
            raise TensorError("it has nulls, which no tensor holds")
        return _elements(values).reshape(shape)
