"""Records one at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar, overload

from tfnative._core import Owner, glue, type_id_of
from tfnative._core.buffers import COPIED
from tfnative._errors import DecodeError
from tfnative._files.binary_type import require_record_type
from tfnative._files.candidates import type_name
from tfnative.records._chunks import Chunk, read_chunks
from tfnative.records._damage import Handler, OnError, handler_for
from tfnative.records._source import Files, list_files

M = TypeVar("M", bound=Owner)


def _messages(chunks: Iterable[Chunk], cls: type[M], handler: Handler) -> Iterator[M]:
    type_id, flags = cls._type_id, cls._handle_flags  # type: ignore[attr-defined]
    for chunk in chunks:
        records = chunk.records()
        if chunk.origin.record == 0:
            try:
                require_record_type(records, type_id)
            except DecodeError as error:
                raise chunk.locate(0).error(str(error)) from None
        for index, record in enumerate(records):
            try:
                message = glue.parse(cls, type_id, None, record, COPIED, flags)
            except DecodeError as error:
                chunk.report(index, str(error), handler)
            else:
                yield message


@overload
def read(path: Files, cls: None = None, *, on_error: OnError = "raise") -> Iterator[bytes]: ...
@overload
def read(path: Files, cls: type[M], *, on_error: OnError = "raise") -> Iterator[M]: ...
def read(
    path: Files, cls: type[M] | None = None, *, on_error: OnError = "raise"
) -> Iterator[bytes] | Iterator[M]:
    """Give each record of TFRecord or event files, as bytes or as a message of type `cls`.

    `path` is a path, a glob, a folder, a binary file object or a list of those; gzip and zlib are
    told by content. Damage raises RecordError after the good records before it. With
    `on_error="skip"`, reading goes on, and a SkippedRecordsWarning says what was left out.
    A file whose first records are plainly not of `cls` raises either way.
    """
    handler = handler_for(on_error)
    wants_events = cls is not None and type_name(type_id_of(cls, "read()")) == "Event"
    chunks = read_chunks(list_files(path, events=wants_events), handler)
    if cls is None:
        return (record for chunk in chunks for record in chunk.records())
    return _messages(chunks, cls, handler)
