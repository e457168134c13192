"""Chunks of Examples as Arrow's record batches."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tfnative._errors import DecodeError
from tfnative._io.parquet import pyarrow
from tfnative.records._arrow import FEATURE_LIST_MARK
from tfnative.records._chunks import Chunk
from tfnative.records._columns import filled, part_of
from tfnative.records._damage import Handler
from tfnative.records._decoder import (
    HAS_STEPS,
    JOINED,
    PRESENT,
    SPLITS,
    STEPS,
    VALUES,
    Block,
    Decoder,
)
from tfnative.records._features import (
    Dense,
    Feature,
    FeatureList,
    Features,
    Ragged,
    list_form,
)
from tfnative.records._ragged import RaggedArray

_INT64, _BOOL = np.dtype(np.int64), np.dtype(bool)
_LARGEST_COPY, _SMALL_SHARE = 64 << 10, 100


class _ColumnMaker:
    """Wraps one feature's parts of each block. It copies small ones, and to fill in defaults."""

    def __init__(self, name: str, feature: Feature) -> None:
        self._pa = pa = pyarrow()
        self._feature, self._form = feature, list_form(feature)
        is_bytes = feature.dtype.kind == "O"
        # From the values' type out to the column's.
        self._types = [pa.large_binary() if is_bytes else pa.from_numpy_dtype(feature.dtype)]
        for size in reversed(self._form.shape) if isinstance(self._form, Dense) else [None]:
            inner = self._types[-1]
            self._types.append(pa.large_list(inner) if size is None else pa.list_(inner, size))
        if isinstance(feature, FeatureList):
            self._types.append(pa.large_list(self._types[-1]))
        metadata = {FEATURE_LIST_MARK: b""} if isinstance(feature, FeatureList) else None
        try:
            self.field = pa.field(name, self._types[-1], metadata=metadata)
        except UnicodeEncodeError:
            raise DecodeError(f"the name {name!r} is not UTF-8, as Arrow's must be") from None

    def array(self, block: Block, whole: Any, place: list[int]) -> Any:
        def buffer(part: int) -> Any:
            view = whole.slice(place[part], place[part + 1])
            # A view keeps its whole block alive: the labels would hold on to the images.
            is_small = view.size < min(_LARGEST_COPY, whole.size // _SMALL_SHARE)
            return self._pa.py_buffer(view.to_pybytes()) if is_small else view

        def lists(level: int, splits: int, present: int, items: Any) -> Any:
            flags = part_of(block, place, present, _BOOL)
            nulls = len(flags) - np.count_nonzero(flags)
            valid = self._pa.py_buffer(np.packbits(flags, bitorder="little")) if nulls else None
            return make(self._types[level], len(flags), [valid, buffer(splits)], nulls, 0, [items])

        make, size = self._pa.Array.from_buffers, place[VALUES + 1]
        if self._form.dtype.kind == "O":
            array = make(self._types[0], size // 8 - 1, [None, buffer(VALUES), buffer(JOINED)], 0)
        else:
            array = make(
                self._types[0], size // self._form.dtype.itemsize, [None, buffer(VALUES)], 0
            )
        if isinstance(self._form, Ragged):
            array = lists(1, SPLITS, PRESENT, array)
        else:
            count, shape = place[PRESENT + 1], self._form.shape
            if len(array) != count * math.prod(shape):
                array = self._with_defaults(
                    array, part_of(block, place, SPLITS, _INT64), self._form
                )
            for level in range(1, len(shape) + 1):
                length = count * math.prod(shape[:-level])
                array = make(self._types[level], length, [None], 0, 0, [array])
        if isinstance(self._feature, FeatureList):
            array = lists(-1, STEPS, HAS_STEPS, array)
        return array

    def _with_defaults(self, values: Any, splits: Any, form: Dense) -> Any:
        pa, default = self._pa, np.asarray(form.default)
        if form.dtype.kind != "O":
            lists = RaggedArray(np.frombuffer(values.buffers()[1], form.dtype), splits)
            numbers = filled(lists, form.shape, default)
            return pa.Array.from_buffers(
                values.type, numbers.size, [None, pa.py_buffer(numbers)], 0
            )
        known = pa.concat_arrays([values, pa.array(default.ravel(), values.type)])
        places = np.arange(len(known))
        lists = RaggedArray(places[: len(values)], splits)
        return known.take(
            filled(lists, form.shape, places[len(values) :].reshape(default.shape)).ravel()
        )


def _record_batches(
    blocks: Iterable[Block], makers: list[_ColumnMaker], schema: Any
) -> Iterator[Any]:
    pa = pyarrow()
    for block in blocks:
        if block.rows and not makers:
            yield pa.RecordBatch.from_struct_array(pa.array([{}] * block.rows, pa.struct([])))
        elif block.rows:
            whole, places = pa.py_buffer(block.found), block.places(len(makers))
            pairs = zip(makers, places, strict=True)
            arrays = [maker.array(block, whole, place) for maker, place in pairs]
            yield pa.RecordBatch.from_arrays(arrays, schema=schema)


def example_batches(
    chunks: Iterable[Chunk], features: Features, handler: Handler, *, inferred: bool
) -> tuple[Any, Iterator[Any]]:
    """The schema, and the record batches, which take the chunks as they are asked for."""
    makers = [_ColumnMaker(name, feature) for name, feature in features.items()]
    schema = pyarrow().schema([maker.field for maker in makers])
    decoder = Decoder(features, inferred=inferred, joins_bytes=True)
    return schema, _record_batches(decoder.blocks(chunks, handler), makers, schema)
