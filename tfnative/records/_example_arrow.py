"""Chunks of Examples as Arrow's record batches."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from tfnative._core.glue import FeatureColumns
from tfnative._errors import DecodeError
from tfnative._io.parquet import pyarrow
from tfnative.records._arrow import FEATURE_LIST_MARK
from tfnative.records._chunks import Chunk
from tfnative.records._damage import Handler
from tfnative.records._decoder import Decoder
from tfnative.records._features import Dense, Features, list_form

if TYPE_CHECKING:
    import numpy as np

# The bytes of records in a batch. Each of its arrays costs some Python, so wide records get more.
_BATCH_SIZE, _SIZE_PER_FEATURE = 3 << 20, 4 << 10
_NOT_COUNTED = -1  # Arrow counts the nulls when it is asked


class _ArrayMaker:
    """Wraps the decoded arrays of any feature with this form. A Ragged one has no shape."""

    def __init__(self, dtype: np.dtype[Any], shape: tuple[int, ...] | None, is_list: bool) -> None:
        pa = pyarrow()
        self._wrap, self._make = pa.py_buffer, pa.Array.from_buffers
        self._is_bytes, self._item_size = dtype.hasobject, dtype.itemsize
        self._shape, self._is_list = shape, is_list
        # From the values' type out to the column's.
        self._types = [pa.large_binary() if self._is_bytes else pa.from_numpy_dtype(dtype)]
        for size in [None] if shape is None else reversed(shape):
            inner = self._types[-1]
            self._types.append(pa.large_list(inner) if size is None else pa.list_(inner, size))
        if is_list:
            self._types.append(pa.large_list(self._types[-1]))

    def field(self, pa: Any, name: str) -> Any:
        metadata = {FEATURE_LIST_MARK: b""} if self._is_list else None
        try:
            return pa.field(name, self._types[-1], metadata=metadata)
        except UnicodeEncodeError:
            raise DecodeError(f"the name {name!r} is not UTF-8, as Arrow's must be") from None

    def array(self, columns: FeatureColumns, index: int, rows: int) -> Any:
        wrap, make, types = self._wrap, self._make, self._types
        values, lists = wrap(columns.values(index)), columns.list_count(index)
        if self._is_bytes:
            buffers = [None, values, wrap(columns.joined(index))]
            array = make(types[0], values.size // 8 - 1, buffers, 0)
        else:
            array = make(types[0], values.size // self._item_size, [None, values], 0)
        if self._shape is None:
            buffers = [wrap(columns.present(index)), wrap(columns.splits(index))]
            array = make(types[1], lists, buffers, _NOT_COUNTED, 0, [array])
        elif self._shape:
            for level in range(1, len(self._shape) + 1):
                length = lists * math.prod(self._shape[:-level])
                array = make(types[level], length, [None], 0, 0, [array])
        if self._is_list:
            buffers = [wrap(columns.has_steps(index)), wrap(columns.steps(index))]
            array = make(types[-1], rows, buffers, _NOT_COUNTED, 0, [array])
        return array


def _record_batch(columns: FeatureColumns, makers: list[_ArrayMaker], schema: Any) -> Any:
    pa, rows = pyarrow(), columns.finish()
    if not makers:
        return pa.RecordBatch.from_struct_array(pa.array([{}] * rows, pa.struct([])))
    arrays = [maker.array(columns, index, rows) for index, maker in enumerate(makers)]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def example_batches(
    chunks: Iterable[Chunk], features: Features, handler: Handler, *, inferred: bool
) -> tuple[Any, Iterator[Any]]:
    """The schema, and the record batches, which take the chunks as they are asked for."""
    pa, maker_of, makers = pyarrow(), functools.cache(_ArrayMaker), []
    for feature in features.values():
        form = list_form(feature)
        shape = form.shape if isinstance(form, Dense) else None
        makers.append(maker_of(form.dtype, shape, form is not feature))
    schema = pa.schema([one.field(pa, name) for name, one in zip(features, makers, strict=True)])
    decoder = Decoder(features, inferred=inferred, for_arrow=True)
    size = max(_BATCH_SIZE, _SIZE_PER_FEATURE * len(features))
    decoded = decoder.decode(chunks, handler, size // decoder.least_row_size + 1, size)
    return schema, (_record_batch(columns, makers, schema) for columns in decoded)
