"""Examples that a Dataset has fetched, as rows and batches."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tfnative.records._columns import Batch, Row, RowMaker, batch_of_block, rows_of, whole_batch
from tfnative.records._decoder import Block, Decoder
from tfnative.records._features import Features
from tfnative.records._index import Index

if TYPE_CHECKING:
    from numpy.typing import NDArray


class ExampleRows:
    """Threads may share one."""

    def __init__(self, features: Features, *, inferred: bool) -> None:
        self.features, self.inferred = features, inferred
        self._decoder, self._maker = Decoder(features, inferred=inferred), RowMaker(features)

    def row(self, index: Index, position: int) -> Row:
        data, run = index.fetch([position], 1)
        found = self._decoder.decode(run)
        if run.done:
            return self._maker.row(found, data)
        return self.rows(index, np.array([position], np.int64))[0]  # which says what is wrong

    def rows(self, index: Index, picks: NDArray[np.int64]) -> list[Row]:
        return rows_of(self.batch(index, picks), self.features, len(picks))

    def batch(self, index: Index, picks: NDArray[np.int64]) -> Batch:
        data, run = index.fetch_all(picks)
        if len(picks) <= self._decoder.most_rows:
            found = self._decoder.decode(run)
            if run.done == len(picks):
                return batch_of_block(Block(run.done, found, data), self.features)
        return whole_batch(index.chunk_of(data, picks), self._decoder)
