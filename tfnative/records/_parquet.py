"""Records to Parquet, and Examples back, a part at a time."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import IO, Any

from tfnative._core import Owner
from tfnative._core.progress import Progress, unwatched
from tfnative._errors import EncodeError
from tfnative._files.saving import format_in_name
from tfnative._io.changes import unchanging
from tfnative._io.drafts import Write, replace_file
from tfnative._io.inflate import compression_for
from tfnative._io.parquet import ParquetTable, pyarrow
from tfnative._io.parquet_folders import is_parquet_name
from tfnative._io.paths import Path, local_path
from tfnative._io.places import Place, name_of
from tfnative._schema.info import plain, type_key
from tfnative.records._contents import features_or_class
from tfnative.records._damage import Handler, OnError, fail, handler_for, ignore
from tfnative.records._features import Features, Form
from tfnative.records._framing import Framing, example_chunks, framed_files, position_of
from tfnative.records._inference import Survey
from tfnative.records._parquet_columns import Rounding, require_one_kind
from tfnative.records._parquet_messages import refuse_messages, storable
from tfnative.records._source import File, Files, can_be_read_twice
from tfnative.records._to_arrow import builder_for, example_reader, message_reader
from tfnative.records._writer import Writer

_ROW_GROUP_SIZE = 32 << 20


def _output_path(output: object, inputs: Iterable[object], user: str) -> str | None:
    """Give the output's path, or None for a file object. It raises if the output is an input."""
    if not isinstance(output, str | os.PathLike):
        if not hasattr(output, "write") or isinstance(output, io.TextIOBase):
            raise TypeError(
                f"{user} writes to a path or a binary file, not {type(output).__name__}"
            )
        return None
    if os.path.isfile(path := local_path(output, user)):
        for one in inputs:
            if isinstance(one, str) and os.path.samefile(one, path):
                raise ValueError(f"{path} is the input; name another file to write")
    return path


def _write(output: Any, path: str | None, write: Write) -> None:
    if path is None:
        write(output)
    else:
        replace_file(Place(path), write)


def _row_groups(reader: Any) -> Iterator[Any]:
    held, size = [], 0
    for batch in reader:
        held.append(batch)
        if (size := size + batch.nbytes) >= _ROW_GROUP_SIZE:
            yield pyarrow().Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pyarrow().Table.from_batches(held)


def _settled_features(files: list[File], framing: Framing, handler: Handler) -> Features:
    """Infer the features from every record, because Parquet cannot add a column later."""
    opened: list[Any] = [file for file in files if not can_be_read_twice(file)]
    if None in (starts := list(map(position_of, opened))):
        raise ValueError("a pipe can be read only once, so its `features` must be given")
    survey, quiet = Survey(), fail if handler is fail else ignore
    with closing(example_chunks(files, framing, quiet)) as chunks:
        survey.add_sample(chunks, None, quiet)
    for file, start in zip(opened, starts, strict=True):
        file.seek(start)
    return survey.settled_features()


def _examples(
    files: list[File], framing: Framing, handler: Handler, features: Features | None
) -> Any:
    if not (
        columns := _settled_features(files, framing, handler) if features is None else features
    ):
        named = (one if isinstance(one, str) else name_of(one) for one in files)
        source = next(named, "") or "the input"
        raise EncodeError(f"{source}: no record has a feature, and Parquet needs a column")
    return example_reader(files, framing, handler, columns)


def to_parquet(
    path: Files,
    output: Path | IO[bytes],
    features: Mapping[str, Form] | type[Owner] | None = None,
    *,
    cls: type[Owner] | None = None,
    columns: Iterable[str] | None = None,
    discard_unknown: bool = False,
    on_error: OnError = "raise",
    framing: Framing = "tfrecord",
) -> None:
    """Write the records at `path` as one Parquet file, in bounded memory.

    `output` is a binary file, or a path, whose file is replaced whole or not at all. `features`,
    `cls`, `columns`, `discard_unknown`, `on_error` and `framing` are as for `to_arrow`, but to
    infer `features`, every record is looked at. A message that has no fields is stored as a bool:
    true, or null if it is unset. This needs pyarrow.
    """
    parquet, handler = pyarrow("parquet"), handler_for(on_error)
    checked, cls = features_or_class(features, cls, "to_parquet()")
    builder, files = builder_for(cls, columns, discard_unknown), framed_files(path, framing, cls)
    target = _output_path(output, files, "to_parquet()")

    def batches() -> Any:
        if cls is None or builder is None:
            return _examples(files, framing, handler, checked)
        reader = message_reader(files, framing, handler, cls, builder)
        return storable(reader, plain(type_key(cls._type_id)))

    def write(file: IO[bytes]) -> None:
        with (
            unchanging(one for one in files if isinstance(one, str)),
            batches() as reader,
            parquet.ParquetWriter(file, reader.schema) as writer,
        ):
            for rows in _row_groups(reader):
                writer.write_table(rows)

    _write(output, target, write)


def from_parquet(
    path: Path | Iterable[Path], output: Path | IO[bytes], *, progress: Progress = unwatched
) -> None:
    """Write the rows of a Parquet table as the Examples of one record file, in bounded memory.

    `path` is a file, a folder, a pattern or a list of those. `output` is a binary file or a path. A
    path's file is compressed as its name says, and replaced whole or not at all. A column that no
    Example can hold raises as in `Writer.write_batch`. `progress` is called with the fraction of
    the rows that is done. This needs pyarrow.
    """
    given = [path] if isinstance(path, str | os.PathLike) else path
    table = ParquetTable([local_path(one, "from_parquet()") for one in given], one_set=True)
    schemas, counts = zip(*table.schemas_and_rows(), strict=True)
    refuse_messages(table.parts, schemas)
    require_one_kind(table.parts, schemas)
    total, rounding = sum(counts), Rounding(table)
    if isinstance(output, str | os.PathLike):
        name = os.fsdecode(output)
        if is_parquet_name(name) or format_in_name(name) in ("text", "json"):
            raise ValueError(f"{name}: Parquet becomes a record file; name one, such as a.tfrecord")
    target = _output_path(output, table.parts, "from_parquet()")

    def write(file: IO[bytes]) -> None:
        done = 0
        with Writer(file, compression=compression_for(target or "")) as writer:
            for part, rows in table.pieces():
                try:
                    rounding.write(writer, rows)
                except (TypeError, OverflowError, EncodeError) as error:
                    raise type(error)(f"{part}: {error}") from None
                progress((done := done + len(rows)) / max(total, done, 1))

    _write(output, target, write)
