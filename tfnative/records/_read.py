"""Records one at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar, overload

from tfnative._core import Owner, glue, type_id_of
from tfnative._core.buffers import COPIED
from tfnative._errors import DecodeError
from tfnative.records._chunks import Chunk, read_chunks
from tfnative.records._damage import Handler, OnError, handler_for
from tfnative.records._source import Files, list_files

M = TypeVar("M", bound=Owner)


def _messages(chunks: Iterable[Chunk], cls: type[M], handler: Handler) -> Iterator[M]:
    type_id, flags = cls._type_id, cls._handle_flags  # type: ignore[attr-defined]
    for chunk in chunks:
        for index, record in enumerate(chunk.records()):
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
    """
    handler = handler_for(on_error)
    chunks = read_chunks(list_files(path), handler)
    if cls is None:
        return (record for chunk in chunks for record in chunk.records())
    type_id_of(cls, "read()")
    return _messages(chunks, cls, handler)
