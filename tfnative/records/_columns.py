"""Decoded columns as a batch of NumPy arrays, and as rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core.glue import FeatureColumns
from tfnative.records._features import Dense, Feature, FeatureList, Features, Ragged
from tfnative.records._ragged import FeatureListArray, RaggedArray

if TYPE_CHECKING:
    from numpy.typing import NDArray

Batch = dict[str, "NDArray[Any] | RaggedArray"]
Row = dict[str, Any]

_INT64 = np.dtype(np.int64)


def _lists(columns: FeatureColumns, index: int, form: Dense | Ragged) -> NDArray[Any] | RaggedArray:
    shape = (columns.list_count(index), *form.shape) if isinstance(form, Dense) else None
    if form.dtype.hasobject:
        values = np.empty(shape or columns.string_count(index), form.dtype)
        columns.move_strings(index, values)
    elif shape:
        values = np.ndarray(shape, form.dtype, columns.values(index))
    else:
        values = np.frombuffer(columns.values(index), form.dtype)
    return values if shape else RaggedArray(values, np.frombuffer(columns.splits(index), _INT64))


def _column(columns: FeatureColumns, index: int, feature: Feature) -> NDArray[Any] | RaggedArray:
    if isinstance(feature, FeatureList):
        steps = np.frombuffer(columns.steps(index), _INT64)
        return FeatureListArray(_lists(columns, index, feature.step), steps)
    return _lists(columns, index, feature)


def batch_of(columns: FeatureColumns, features: Features) -> Batch:
    """Give decoded columns as a batch.

    Each array takes its own memory, and keeps no other alive.
    """
    columns.finish()
    return {
        name: _column(columns, index, feature)
        for index, (name, feature) in enumerate(features.items())
    }


def rows_of(batch: Batch, features: Features, count: int) -> list[Row]:
    """Split a batch into rows. Bytes come in lists, as PyTorch's collate refuses object arrays."""
    columns = [
        batch[name].tolist() if feature.dtype.hasobject else batch[name]
        for name, feature in features.items()
    ]
    rows = zip(*columns, strict=True) if columns else [()] * count
    return [dict(zip(features, row, strict=True)) for row in rows]


class RowMaker:
    """Makes the row that `rows_of` would give for one record, faster, because it makes no batch."""

    def __init__(self, features: Features) -> None:
        # The count of a row's dimensions is 0 or 1, or else None, for which there is no short way.
        self._plan: list[tuple[int, str, Feature, bool, int | None]] = []
        for index, (name, feature) in enumerate(features.items()):
            rank = len(feature.shape) if isinstance(feature, Dense) else 1
            is_flat = rank <= 1 and not isinstance(feature, FeatureList)
            is_bytes = feature.dtype.hasobject
            self._plan.append((index, name, feature, is_bytes, rank if is_flat else None))

    def row(self, columns: FeatureColumns) -> Row:
        columns.finish()
        row: Row = {}
        values: Any
        for index, name, feature, is_bytes, rank in self._plan:
            if rank is None:
                values = _column(columns, index, feature)
                values = values.tolist() if is_bytes else values
            elif is_bytes:
                values = columns.strings(index)
            else:
                values = np.frombuffer(columns.values(index), feature.dtype)
            row[name] = values if rank else values[0]
        return row
