"""Examples in batches of NumPy columns."""

from __future__ import annotations

import math
import operator
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from tfnative._errors import RecordError
from tfnative.records._chunks import Chunk, read_chunks
from tfnative.records._damage import Handler, OnError, fail, handler_for, ignore
from tfnative.records._decoder import Block, Decoder
from tfnative.records._features import Dense, Features, Ragged, RaggedArray
from tfnative.records._inference import SAMPLE_SIZE, Survey
from tfnative.records._source import File, Files, list_files

if TYPE_CHECKING:
    from numpy.typing import NDArray

Batch = dict[str, Any]
Rows = tuple[Block, int, int]  # from a start to a stop


def _row_splits(parts: list[NDArray[np.int64]]) -> NDArray[np.int64]:
    joined = [parts[0] - parts[0][0]]
    for part in parts[1:]:
        joined.append(part[1:] + (joined[-1][-1] - part[0]))
    return np.concatenate(joined) if len(joined) > 1 else joined[0]


def _column(feature: Dense | Ragged, index: int, pieces: list[Rows], rows: int) -> object:
    splits, parts = [], []
    for block, start, stop in pieces:
        splits.append(block.row_splits[index, start : stop + 1])
        parts.append(block.values[index][splits[-1][0] : splits[-1][-1]])
    # Always a copy, so that a batch is writable and does not keep its block alive.
    values = np.concatenate(parts) if len(parts) > 1 else parts[0].copy()
    if isinstance(feature, Ragged):
        return RaggedArray(values, _row_splits(splits))
    if len(values) == rows * math.prod(feature.shape):
        return values.reshape(rows, *feature.shape)
    dense = np.empty((rows, *feature.shape), feature.dtype)
    dense[...] = feature.default
    bounds = _row_splits(splits)
    dense[bounds[1:] != bounds[:-1]] = values.reshape(-1, *feature.shape)
    return dense


def _rebatch(blocks: Iterable[Block], features: Features, batch_size: int) -> Iterator[Batch]:
    pieces: list[Rows] = []
    rows = 0

    def batch() -> Batch:
        return {
            name: _column(feature, index, pieces, rows)
            for index, (name, feature) in enumerate(features.items())
        }

    try:
        for block in blocks:
            start = 0
            while start < block.rows:
                stop = min(block.rows, start + batch_size - rows)
                pieces.append((block, start, stop))
                rows, start = rows + stop - start, stop
                if rows == batch_size:
                    yield batch()
                    pieces, rows = [], 0
    except RecordError:
        if rows:
            yield batch()
        raise
    if rows:
        yield batch()


class _Replay:
    """Keeps the chunks that a look ahead takes, and any error that ends them, to give again."""

    def __init__(self, chunks: Iterator[Chunk]) -> None:
        self._chunks = chunks
        self._taken: deque[Chunk] = deque()
        self._error: RecordError | None = None

    def look_ahead(self) -> Iterator[Chunk]:
        try:
            for chunk in self._chunks:
                self._taken.append(chunk)
                yield chunk
        except RecordError as error:
            self._error = error

    def __iter__(self) -> Iterator[Chunk]:
        while self._taken:
            yield self._taken.popleft()
        if self._error:
            raise self._error
        yield from self._chunks


def _batches(
    files: list[File], features: Features | None, batch_size: int, handler: Handler
) -> Iterator[Batch]:
    with closing(read_chunks(files, handler)) as opened:
        chunks: Iterable[Chunk] = opened
        inferred = features is None
        if features is None:
            # A fault in the sample is met again below, after the good records before it.
            survey, quiet = Survey(), fail if handler is fail else ignore
            if all(isinstance(file, str) and os.path.isfile(file) for file in files):
                sample: Iterator[Chunk] = read_chunks(files, quiet)  # big records are not held
            else:
                chunks = _Replay(opened)
                sample = chunks.look_ahead()
            with suppress(RecordError):
                survey.add_sample(sample, SAMPLE_SIZE, quiet)
            del sample
            features = survey.features()
        blocks = Decoder(features, inferred=inferred).blocks(chunks, handler)
        yield from _rebatch(blocks, features, batch_size)


def _checked(features: Mapping[str, Dense | Ragged]) -> Features:
    if not isinstance(features, Mapping):
        raise TypeError(f"features must map names to Dense or Ragged, not be {features!r:.80}")
    for name, feature in features.items():
        if not isinstance(name, str) or not isinstance(feature, Dense | Ragged):
            raise TypeError(
                f"features must map names to Dense or Ragged, not {name!r} to {feature!r:.80}"
            )
    return dict(features)


def batches(
    path: Files,
    features: Mapping[str, Dense | Ragged] | None = None,
    *,
    batch_size: int,
    on_error: OnError = "raise",
) -> Iterator[Batch]:
    """Give Examples as dicts of columns: an array for a Dense feature, else a RaggedArray.

    Without `features`, they are inferred from the first 1,000 records. A column's form never
    changes: a record that does not fit raises RecordError, with the `features` that would read it.
    The last batch, also before an error, may be short. `path` and `on_error` are as for `read`.
    """
    if operator.index(batch_size) < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}")
    checked = None if features is None else _checked(features)
    return _batches(list_files(path), checked, operator.index(batch_size), handler_for(on_error))
