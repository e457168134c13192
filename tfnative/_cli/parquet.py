"""Examples to Parquet and back, a part at a time."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import IO, Any

import tfnative as tfn
from tfnative._cli.inputs import (
    NOT_FOR_A_TERMINAL,
    STANDARD_STREAM,
    CommandError,
    Input,
    Source,
    open_input,
)
from tfnative._cli.progress import progress
from tfnative._files.contents import SAVED_MODEL_NAMES
from tfnative._files.saving import format_of
from tfnative._io.atomic import Write, replace_file
from tfnative._io.paths import descriptor_of
from tfnative._io.sniff import PARQUET_MAGIC
from tfnative.records._arrow import pyarrow
from tfnative.records._writer import compression_for

_ROW_GROUP_SIZE = 32 << 20
_BATCH_SIZE = 4 << 20
_MOST_ROWS = 4096
_READ_AHEAD = 1 << 16


def is_parquet_name(path: str) -> bool:
    return path.lower().endswith((".parquet", ".parq", ".pq"))


def is_parquet(source: Input) -> bool:
    return source.rewound().read(len(PARQUET_MAGIC)) == PARQUET_MAGIC


def _is_parquet_file(path: str) -> bool:
    if descriptor_of(path) is not None or not os.path.isfile(path):
        return False
    with open_input(path) as source:
        return is_parquet(source)


def parts_in(folder: str) -> list[str]:
    """A folder's Parquet files. Spark and Dask keep other things under names that start with _."""
    names = os.listdir(folder) if folder != STANDARD_STREAM and os.path.isdir(folder) else []
    if set(names) & set(SAVED_MODEL_NAMES):
        return []
    paths = [os.path.join(folder, name) for name in sorted(names) if name[0] not in "._"]
    return [path for path in paths if is_parquet_name(path) or _is_parquet_file(path)]


def _library() -> Any:
    try:
        return pyarrow("parquet")
    except ModuleNotFoundError as error:
        raise CommandError(str(error)) from None


def _write_binary(output: str, write: Write) -> None:
    is_standard = output == STANDARD_STREAM
    if (is_standard or descriptor_of(output) == 1) and sys.stdout.isatty():
        raise CommandError(NOT_FOR_A_TERMINAL)
    if is_standard:
        write(sys.stdout.buffer)
    else:
        replace_file(output, write)


def _row_groups(reader: Any) -> Iterator[Any]:
    held, size = [], 0
    for batch in reader:
        held.append(batch)
        if (size := size + batch.nbytes) >= _ROW_GROUP_SIZE:
            yield pyarrow().Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pyarrow().Table.from_batches(held)


def from_records(source: Source, output: str) -> None:
    """A first pass over every record settles the columns, as Parquet cannot add one later."""
    parquet = _library()
    with progress(f"reading {source.name}", source.fraction_read):
        features = tfn.records.infer_features(source.record_files(), limit=None)
    if not features:
        raise CommandError(f"{source.name}: no record has a feature, and Parquet needs a column")

    def write(file: IO[bytes]) -> None:
        with (
            progress(f"writing {output}", source.fraction_read),
            tfn.records.to_arrow(source.record_files(), features) as reader,
            parquet.ParquetWriter(file, reader.schema) as writer,
        ):
            for rows in _row_groups(reader):
                writer.write_table(rows)

    _write_binary(output, write)


def _group_batches(file: Any, group: int) -> Iterator[Any]:
    def read(rows: int) -> Any:
        return file.iter_batches(rows, row_groups=[group], use_threads=False)

    stored = file.metadata.row_group(group)
    if (first := next(read(1), None)) is not None:
        # A value that repeats is stored once, so the first row is measured too.
        row_size = max(first.nbytes, stored.total_byte_size // max(stored.num_rows, 1), 1)
        yield from read(min(_BATCH_SIZE // row_size + 1, _MOST_ROWS))


def _batches(source: Input) -> Iterator[Any]:
    open_file = _library().ParquetFile
    try:
        file = open_file(
            source.rewound(),
            buffer_size=_READ_AHEAD,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        for group in range(file.num_row_groups):
            yield from _group_batches(file, group)
    except MemoryError:
        raise
    except (OSError, UnicodeError, pyarrow().ArrowException) as error:
        reason = " ".join(str(error).split())
        raise CommandError(f"{source.name}: cannot be read as Parquet: {reason}") from None


def _copy_rows(source: Input, writer: tfn.records.Writer) -> None:
    with progress(f"reading {source.name}", source.fraction_read):
        for batch in _batches(source):
            try:
                writer.write_batch(batch)
            except (TypeError, OverflowError, tfn.EncodeError) as error:
                raise CommandError(f"{source.name}: {error}") from None


def to_records(parts: Iterable[AbstractContextManager[Input]], output: str) -> None:
    _library()
    if format_of(output) != "binary" or is_parquet_name(output) or _is_parquet_file(output):
        raise CommandError(f"{output}: Parquet becomes a record file; name one, such as a.tfrecord")

    def write(file: IO[bytes]) -> None:
        with tfn.records.Writer(file, compression=compression_for(output)) as writer:
            for part in parts:
                with part as source:
                    _copy_rows(source, writer)

    _write_binary(output, write)
