"""Files of either framing, as chunks of records."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any, Literal

from tfnative._core import Owner, glue
from tfnative._core.buffers import COPIED
from tfnative._errors import DecodeError, RecordError
from tfnative._files.binary_type import require_record_type
from tfnative._files.candidates import type_ids, type_name
from tfnative._schema.registry import message_classes
from tfnative.records._chunks import Chunk, read_chunks
from tfnative.records._damage import Handler, Location, fail
from tfnative.records._delimited import delimited_chunks, delimited_files, starts_delimited
from tfnative.records._source import File, Files, can_be_read_twice, list_files

if TYPE_CHECKING:
    from collections.abc import Generator

Framing = Literal["tfrecord", "delimited"]

_DELIMITED = (
    "not a TFRecord file: it starts as a stream of messages that each follow their length, "
    'which read(), to_arrow() and to_parquet() take with framing="delimited"'
)


def checked_framing(framing: Framing) -> Framing:
    if framing not in ("tfrecord", "delimited"):
        raise ValueError(f'framing must be "tfrecord" or "delimited", not {framing!r}')
    return framing


def holds_events(cls: Any) -> bool:
    return hasattr(cls, "_type_id") and type_name(cls._type_id) == "Event"


def framed_files(path: Files, framing: Framing, cls: type[Owner] | None) -> list[File]:
    if checked_framing(framing) == "delimited":
        return delimited_files(path)
    return list_files(path, events=holds_events(cls))


def position_of(file: Any) -> int | None:
    """Where a file object stands, if it can go back there."""
    return int(file.tell()) if hasattr(file, "seekable") and file.seekable() else None


def refuse_delimited(file: Any, name: str, start: int | None = None) -> None:
    """Raise if a file that has no first header is a delimited stream.

    A file object is read again from `start`.
    """
    if start is not None:
        resume = file.tell()
        try:
            file.seek(start)
        except OSError:  # a GzipFile claims to seek, even in a pipe
            return
    elif not can_be_read_twice(file):
        return
    is_delimited = starts_delimited(file)
    if start is not None:
        file.seek(resume)
    if is_delimited:
        fail(Location(name, None, 0, 0), _DELIMITED, None)


def _tfrecord_chunks(file: File, handler: Handler) -> Generator[Chunk, None, None]:
    start = position_of(file)

    def skip(where: Location, cause: str, size: int | None) -> None:
        if where.offset == 0:
            refuse_delimited(file, where.source, start)
        handler(where, cause, size)

    if handler is not fail:
        yield from read_chunks([file], skip)
        return
    try:  # the scanner stops at once only for `fail` itself
        yield from read_chunks([file], fail)
    except RecordError as error:
        if error.offset == 0:
            refuse_delimited(file, error.source, start)
        raise


def _of_type(chunks: Iterator[Chunk], cls: Any) -> Iterator[Chunk]:
    if (first := next(chunks, None)) is not None:
        try:
            require_record_type(first.records(), cls._type_id)
        except DecodeError as error:
            fail(first.locate(0), str(error), None)
        yield first
        del first
        yield from chunks


def _skipping(
    chunks: Iterable[Chunk], framing: Framing, handler: Handler, cls: Any = None
) -> Iterable[Chunk]:
    """Give the chunks, but end a delimited file at its first damage if damage is skipped.

    Without `cls`, the records are Examples, which parse as SequenceExamples too.
    """
    if framing != "delimited" or handler is fail:
        return chunks
    return _until_damage(chunks, cls or message_classes[type_ids("SequenceExample")[0]], handler)


def _until_damage(chunks: Iterable[Chunk], cls: Any, handler: Handler) -> Iterator[Chunk]:
    """Give the records before the first that does not parse.

    With no CRC, such a record puts its length in doubt, and all that follows.
    """
    for chunk in chunks:
        for index, record in enumerate(chunk.records()):
            try:
                glue.parse(cls, cls._type_id, None, record, COPIED, cls._handle_flags)
            except DecodeError as error:
                if index:
                    yield chunk.part(0, index)
                handler(chunk.locate(index), str(error), None)
                return
        yield chunk


def _file_chunks(file: File, framing: Framing, handler: Handler) -> Generator[Chunk, None, None]:
    return (delimited_chunks if framing == "delimited" else _tfrecord_chunks)(file, handler)


def framed_chunks(
    files: Iterable[File], framing: Framing, handler: Handler, cls: type[Owner] | None
) -> Generator[Chunk, None, None]:
    """Give the files' chunks, and raise if a file's first records are plainly not of `cls`."""
    for file in files:
        with closing(_file_chunks(file, framing, handler)) as chunks:
            if cls is None:
                yield from chunks
            else:
                yield from _skipping(_of_type(chunks, cls), framing, handler, cls)


def example_chunks(
    files: Iterable[File], framing: Framing, handler: Handler
) -> Generator[Chunk, None, None]:
    """Give the files' chunks to a decoder of features, which judges the type itself."""
    for file in files:
        with closing(_file_chunks(file, framing, handler)) as chunks:
            yield from _skipping(chunks, framing, handler)
