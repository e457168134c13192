"""Record files as a stream of Arrow's record batches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import TYPE_CHECKING, Any

from tfnative._columns.arrow import ArrowBuilder
from tfnative._core import Owner
from tfnative._io.parquet import pyarrow
from tfnative.records._chunks import Chunk
from tfnative.records._contents import features_or_class
from tfnative.records._damage import Handler, OnError, handler_for
from tfnative.records._example_arrow import example_batches
from tfnative.records._features import Features, Form
from tfnative.records._framing import Framing, example_chunks, framed_chunks, framed_files
from tfnative.records._look_ahead import look_ahead
from tfnative.records._message_arrow import message_batches
from tfnative.records._source import File, Files

if TYPE_CHECKING:
    from collections.abc import Generator

    from pyarrow import RecordBatchReader


def builder_for(
    cls: type[Owner] | None, columns: Iterable[str] | None, discard_unknown: bool
) -> ArrowBuilder | None:
    """Give the builder for a message class, or None for Examples, which are read by features."""
    if cls is not None:
        return ArrowBuilder(cls, columns=columns, discard_unknown=discard_unknown)
    if columns is not None or discard_unknown:
        option = "`discard_unknown`" if columns is None else "`columns`"
        raise TypeError(f"{option} needs a message class; for Examples, `features` picks columns")
    return None


def _reader(
    schema: Any, batches: Iterator[Any], opened: Generator[Chunk, None, None]
) -> RecordBatchReader:
    def stream() -> Iterator[Any]:
        with closing(opened):
            yield from batches

    return pyarrow().RecordBatchReader.from_batches(schema, stream())


def message_reader(
    files: list[File], framing: Framing, handler: Handler, cls: type[Owner], builder: ArrowBuilder
) -> RecordBatchReader:
    opened = framed_chunks(files, framing, handler, cls)
    return _reader(builder.schema, message_batches(opened, builder, handler), opened)


def example_reader(
    files: list[File], framing: Framing, handler: Handler, features: Features | None
) -> RecordBatchReader:
    opened, inferred = example_chunks(files, framing, handler), features is None
    chunks: Iterable[Chunk] = opened
    if features is None:
        features, chunks = look_ahead(files, opened, handler, framing)
    return _reader(*example_batches(chunks, features, handler, inferred=inferred), opened)


def to_arrow(
    path: Files,
    features: Mapping[str, Form] | type[Owner] | None = None,
    *,
    cls: type[Owner] | None = None,
    columns: Iterable[str] | None = None,
    discard_unknown: bool = False,
    on_error: OnError = "raise",
    framing: Framing = "tfrecord",
) -> RecordBatchReader:
    """Give records as a `pyarrow.RecordBatchReader`, which reads the files as it is read.

    Examples have a column for each of their `features`, which are as for `batches`. A missing
    Ragged feature or FeatureList is null. With a message class in the place of `features`, or as
    `cls`, the columns are those of `tfnative.to_arrow`: `columns` then chooses fields by path, and
    `discard_unknown` drops unknown fields, which otherwise raise.

    `path`, `on_error` and `framing` are as for `read`. This needs pyarrow.
    """
    pyarrow()
    handler, (checked, cls) = handler_for(on_error), features_or_class(features, cls, "to_arrow()")
    builder, files = builder_for(cls, columns, discard_unknown), framed_files(path, framing, cls)
    if cls is None or builder is None:
        return example_reader(files, framing, handler, checked)
    return message_reader(files, framing, handler, cls, builder)
