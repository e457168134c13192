"""Record files as a stream of Arrow's record batches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any

from tfnative._io.parquet import pyarrow
from tfnative.records._chunks import Chunk, read_chunks
from tfnative.records._damage import OnError, handler_for
from tfnative.records._example_arrow import example_batches
from tfnative.records._features import Form, checked_features
from tfnative.records._look_ahead import look_ahead
from tfnative.records._source import Files, list_files

if TYPE_CHECKING:
    from pyarrow import RecordBatchReader


def to_arrow(
    path: Files, features: Mapping[str, Form] | None = None, *, on_error: OnError = "raise"
) -> RecordBatchReader:
    """Give Examples as a `pyarrow.RecordBatchReader`, which reads the files as it is read.

    A missing Ragged feature or FeatureList is null. The arguments are as for `batches`.
    """
    pa, handler = pyarrow(), handler_for(on_error)
    checked, files = checked_features(features), list_files(path)
    opened = read_chunks(files, handler)
    chunks: Iterable[Chunk] = opened
    if checked is None:
        checked, chunks = look_ahead(files, opened, handler)
    schema, batches = example_batches(chunks, checked, handler, inferred=features is None)

    def stream() -> Iterator[Any]:
        with closing(opened):
            yield from batches

    return pa.RecordBatchReader.from_batches(schema, stream())
