"""Decoded blocks as NumPy columns, and as rows."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._core import glue
from tfnative.records._chunks import Chunk
from tfnative.records._damage import fail
from tfnative.records._decoder import (
    PRESENT,
    SPLITS,
    STEPS,
    VALUES,
    WORDS_PER_COLUMN,
    Block,
    Decoder,
)
from tfnative.records._features import Dense, Feature, FeatureList, Features, Ragged
from tfnative.records._ragged import FeatureListArray, RaggedArray, concatenate

if TYPE_CHECKING:
    from numpy.typing import NDArray

Batch = dict[str, "NDArray[Any] | RaggedArray"]
Row = dict[str, Any]

_INT64, _FLOAT32, _BOOL = np.dtype(np.int64), np.dtype(np.float32), np.dtype(bool)


def part_of(block: Block, place: list[int], part: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.ndarray(place[part + 1] // dtype.itemsize, dtype, block.found, place[part])


def _values(block: Block, place: list[int], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind != "O":
        return part_of(block, place, VALUES, dtype)
    strings = glue.slices(block.data, part_of(block, place, VALUES, _INT64), False)
    return np.fromiter(strings, object, len(strings))


def _ragged_column(block: Block, place: list[int], feature: Feature) -> RaggedArray:
    lists = RaggedArray(_values(block, place, feature.dtype), part_of(block, place, SPLITS, _INT64))
    if isinstance(feature, FeatureList):
        return FeatureListArray(lists, part_of(block, place, STEPS, _INT64))
    return lists


def ragged_columns(block: Block, features: Features) -> list[RaggedArray]:
    """Read-only views of the block, apart from bytes."""
    pairs = zip(block.places(len(features)), features.values(), strict=True)
    return [_ragged_column(block, place, feature) for place, feature in pairs]


def _spread(
    values: NDArray[Any], present: NDArray[np.bool_], shape: tuple[int, ...], default: Any
) -> NDArray[Any]:
    dense = np.empty((len(present), *shape), values.dtype)
    dense[...] = default
    dense[present] = values.reshape(-1, *shape)
    return dense


def filled(lists: RaggedArray, shape: tuple[int, ...], default: Any) -> NDArray[Any]:
    """Lists that are whole or empty as a dense array, with `default` for the empty ones."""
    if len(lists.values) == len(lists) * math.prod(shape):
        return lists.values.reshape(len(lists), *shape)
    return _spread(lists.values, lists.row_splits[1:] != lists.row_splits[:-1], shape, default)


def _in_form(column: Any, feature: Feature) -> NDArray[Any] | RaggedArray:
    if isinstance(feature, FeatureList):
        return FeatureListArray(_in_form(column.values, feature.step), column.row_splits)
    return filled(column, feature.shape, feature.default) if isinstance(feature, Dense) else column


def batch_of(pieces: Sequence[Sequence[RaggedArray]], features: Features) -> Batch:
    """Always a copy, so that a batch is writable and keeps no block alive."""
    return {
        name: _in_form(concatenate(parts), feature)
        for (name, feature), *parts in zip(features.items(), *pieces, strict=True)
    }


def batch_of_block(block: Block, features: Features) -> Batch:
    """What `batch_of` gives for one whole block, in fewer steps."""
    batch: Batch = {}
    for (name, feature), place in zip(features.items(), block.places(len(features)), strict=True):
        if isinstance(feature, FeatureList):
            batch[name] = _in_form(concatenate([_ragged_column(block, place, feature)]), feature)
            continue
        values = _values(block, place, feature.dtype)
        values = values if feature.dtype.kind == "O" else values.copy()
        if isinstance(feature, Ragged):
            batch[name] = RaggedArray(values, part_of(block, place, SPLITS, _INT64).copy())
        elif len(values) == block.rows * math.prod(feature.shape):
            batch[name] = values.reshape(block.rows, *feature.shape)
        else:
            present = part_of(block, place, PRESENT, _BOOL)
            batch[name] = _spread(values, present, feature.shape, feature.default)
    return batch


def whole_batch(chunk: Chunk, decoder: Decoder) -> Batch:
    blocks = decoder.blocks([chunk], fail) if chunk else [decoder.block_of(chunk)[0]]
    return batch_of([ragged_columns(block, decoder.features) for block in blocks], decoder.features)


def rows_of(batch: Batch, features: Features, count: int) -> list[Row]:
    """Bytes come in lists, because PyTorch's default collate refuses an array of objects."""
    columns = [
        batch[name].tolist() if feature.dtype.kind == "O" else batch[name]
        for name, feature in features.items()
    ]
    rows = zip(*columns, strict=True) if columns else [()] * count
    return [dict(zip(features, row, strict=True)) for row in rows]


class RowMaker:
    """What `rows_of` gives for a block of one record, with no batch made on the way."""

    def __init__(self, features: Features) -> None:
        self._features = features
        self._plan: list[tuple[str, int, str, tuple[int, ...] | None, Any]] | None = []
        for index, (name, feature) in enumerate(features.items()):
            start = index * WORDS_PER_COLUMN + VALUES
            if isinstance(feature, Ragged):
                self._plan.append((name, start, feature.dtype.kind, None, None))
            elif isinstance(feature, Dense) and (feature.dtype.kind != "O" or not feature.shape):
                self._plan.append((name, start, feature.dtype.kind, feature.shape, feature.default))
            else:
                self._plan = None
                break

    def row(self, found: Any, data: bytes) -> Row:
        if self._plan is None:
            batch = batch_of_block(Block(1, found, data), self._features)
            return rows_of(batch, self._features, 1)[0]
        own_copy = bytearray(found)
        words = memoryview(own_copy).cast("q")
        integers, floats = np.frombuffer(own_copy, _INT64), np.frombuffer(own_copy, _FLOAT32)
        row: Row = {}
        for name, place, kind, shape, default in self._plan:
            start, size = words[place], words[place + 1]
            values: Any
            if kind == "O":
                values = glue.slices(data, own_copy[start : start + size], False)
                start, size = 0, len(values)
            elif kind == "f":
                values, start, size = floats, start // 4, size // 4
            else:
                values, start, size = integers, start // 8, size // 8
            if shape == ():
                row[name] = values[start] if size else default[()]
            elif shape is None or (size and len(shape) == 1):
                row[name] = values[start : start + size]
            elif size or default is None:
                row[name] = values[start : start + size].reshape(shape)
            else:
                row[name] = np.full(shape, default)
        return row
