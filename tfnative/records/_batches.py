"""Examples in batches of NumPy columns, from files or from memory."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from tfnative._core import Owner
from tfnative._core.buffers import joined_with_spans
from tfnative.records._chunks import Chunk, LooseChunk, read_chunks
from tfnative.records._columns import Batch, batch_of
from tfnative.records._damage import Handler, Location, OnError, fail, handler_for
from tfnative.records._decoder import Decoder
from tfnative.records._features import Dense, FeatureList, Features, Form, Ragged, checked_features
from tfnative.records._inference import Survey
from tfnative.records._look_ahead import look_ahead
from tfnative.records._ragged import FeatureListArray, RaggedArray
from tfnative.records._source import File, Files, list_files
from tfnative.records._writer import Record, bytes_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

_IN_MEMORY = Location("<records>", None, 0, 0, in_file=False)


def _batches(
    files: list[File], features: Features | None, batch_size: int, handler: Handler
) -> Iterator[Batch]:
    with closing(read_chunks(files, handler)) as opened:
        chunks: Iterable[Chunk] = opened
        inferred = features is None
        if features is None:
            features, chunks = look_ahead(files, opened, handler)
        for columns in Decoder(features, inferred=inferred).decode(chunks, handler, batch_size):
            yield batch_of(columns, features)


@overload
def batches(
    path: Files, features: Mapping[str, Dense], *, batch_size: int, on_error: OnError = ...
) -> Iterator[dict[str, NDArray[Any]]]: ...
@overload
def batches(
    path: Files, features: Mapping[str, Ragged], *, batch_size: int, on_error: OnError = ...
) -> Iterator[dict[str, RaggedArray]]: ...
@overload
def batches(
    path: Files, features: Mapping[str, FeatureList], *, batch_size: int, on_error: OnError = ...
) -> Iterator[dict[str, FeatureListArray]]: ...
@overload
def batches(
    path: Files,
    features: Mapping[str, Form] | None = None,
    *,
    batch_size: int,
    on_error: OnError = ...,
) -> Iterator[Batch]: ...
def batches(
    path: Files,
    features: Mapping[str, Form] | None = None,
    *,
    batch_size: int,
    on_error: OnError = "raise",
) -> Iterator[dict[str, Any]]:
    """Iterate over the Examples in record files, as dicts of columns with `batch_size` rows.

    `features` maps each name to its form. A Dense column is an array, a Ragged one a RaggedArray,
    and a FeatureList a FeatureListArray. Each batch owns its arrays. The last batch, also before an
    error, may be short.

    Without `features`, they are inferred from the first 1,000 records. A column's form never
    changes: a record that does not fit raises RecordError, with the `features` that would read it.
    `path` and `on_error` are as for `read`.
    """
    if operator.index(batch_size) < 1:
        raise ValueError(f"batch_size must be at least 1, not {batch_size}")
    checked = checked_features(features)
    return _batches(list_files(path), checked, operator.index(batch_size), handler_for(on_error))


def _chunk_of(records: Any) -> Chunk:
    if hasattr(records, "__array__"):
        records = np.asarray(records)
        if records.dtype.kind not in "OS" or records.ndim > 1:
            found = f"{records.dtype} in the shape {records.shape}"
            raise TypeError(f"an array of records is flat and holds bytes, not {found}")
        records = records.ravel().tolist()
    is_one = isinstance(records, bytes | bytearray | memoryview | str | Owner)
    if is_one or not isinstance(records, Iterable):
        raise TypeError(f"expected a list of records, not one {type(records).__name__}")
    strings = [record if type(record) is bytes else bytes_of(record) for record in records]
    return LooseChunk(*joined_with_spans(strings), _IN_MEMORY)


@overload
def parse_examples(
    records: Iterable[Record] | Owner, features: Mapping[str, Dense]
) -> dict[str, NDArray[Any]]: ...
@overload
def parse_examples(
    records: Iterable[Record] | Owner, features: Mapping[str, Ragged]
) -> dict[str, RaggedArray]: ...
@overload
def parse_examples(
    records: Iterable[Record] | Owner, features: Mapping[str, FeatureList]
) -> dict[str, FeatureListArray]: ...
@overload
def parse_examples(
    records: Iterable[Record] | Owner, features: Mapping[str, Form] | None = None
) -> Batch: ...
def parse_examples(
    records: Iterable[Record] | Owner, features: Mapping[str, Form] | None = None
) -> dict[str, Any]:
    """Give one batch, as `batches` would, from Examples or SequenceExamples in memory.

    `records` holds bytes or messages, or is a string tensor. `features` is as for `batches`, but by
    default it is inferred from all the records. A record that is damaged or does not fit raises
    RecordError.
    """
    checked, chunk = checked_features(features), _chunk_of(records)
    if checked is None:
        survey = Survey()
        survey.add(chunk, fail)
        checked = survey.settled_features()
    return batch_of(Decoder(checked, inferred=features is None).decode_whole(chunk), checked)
