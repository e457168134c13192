"""Examples that a Dataset has fetched, as rows and batches."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tfnative.records._columns import Batch, Row, RowMaker, batch_of, rows_of
from tfnative.records._decoder import Decoder
from tfnative.records._features import Features
from tfnative.records._index import Index

if TYPE_CHECKING:
    from numpy.typing import NDArray


class ExampleRows:
    """Reads a Dataset's Examples, as rows or as batches. Threads may share one."""

    def __init__(self, features: Features, *, inferred: bool) -> None:
        self.features, self.inferred = features, inferred
        self._decoder, self._maker = Decoder(features, inferred=inferred), RowMaker(features)

    def row(self, index: Index, position: int) -> Row:
        data, _ = index.fetch([position], 1)
        columns = self._decoder.new_columns()
        columns.add(data, data, 0, 1)  # the records follow their spans
        if columns.rows:
            return self._maker.row(columns)
        return self.rows(index, np.array([position], np.int64))[0]  # which says what is wrong

    def rows(self, index: Index, picks: NDArray[np.int64]) -> list[Row]:
        return rows_of(self.batch(index, picks), self.features, len(picks))

    def batch(self, index: Index, picks: NDArray[np.int64]) -> Batch:
        data, _ = index.fetch_all(picks)
        return batch_of(self._decoder.decode_whole(index.chunk_of(data, picks)), self.features)
