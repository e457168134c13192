"""Records one at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar, overload

from tfnative._core import Owner, glue, type_id_of
from tfnative._core.buffers import COPIED
from tfnative._errors import DecodeError
from tfnative.records._chunks import Chunk
from tfnative.records._damage import Handler, OnError, handler_for
from tfnative.records._framing import Framing, framed_chunks, framed_files
from tfnative.records._source import Files

M = TypeVar("M", bound=Owner)


def messages_in(chunks: Iterable[Chunk], cls: type[M], handler: Handler) -> Iterator[M]:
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
def read(
    path: Files, cls: None = None, *, on_error: OnError = ..., framing: Framing = ...
) -> Iterator[bytes]: ...
@overload
def read(
    path: Files, cls: type[M], *, on_error: OnError = ..., framing: Framing = ...
) -> Iterator[M]: ...
def read(
    path: Files,
    cls: type[M] | None = None,
    *,
    on_error: OnError = "raise",
    framing: Framing = "tfrecord",
) -> Iterator[bytes] | Iterator[M]:
    """Iterate over the records of TFRecord or event files, as bytes or as messages of type `cls`.

    `path` is a path, a URL, a glob, a folder, a binary file object or a list of those. Gzip, zlib
    and Snappy are told by content.

    Damage raises RecordError after the good records before it. With `on_error="skip"`, reading goes
    on, and a SkippedRecordsWarning says what was left out. A file whose first records are plainly
    not of `cls` raises either way.

    With `framing="delimited"`, each message follows its varint length. Such a file is compressed as
    its name says, a folder is refused, and skipping leaves out the rest of a damaged file.
    """
    handler = handler_for(on_error)
    if cls is not None:
        type_id_of(cls, "read()")
    chunks = framed_chunks(framed_files(path, framing, cls), framing, handler, cls)
    if cls is None:
        return (record for chunk in chunks for record in chunk.records())
    return messages_in(chunks, cls, handler)
