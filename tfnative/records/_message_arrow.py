"""Chunks of messages of any type as Arrow's record batches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from tfnative._columns.arrow import ArrowBuilder
from tfnative._errors import DecodeError, RecordError
from tfnative.records._chunks import Chunk
from tfnative.records._damage import Handler, fail

_BATCH_SIZE = 8 << 20
_MOST_ROWS = 1 << 20  # rows that have no columns take no bytes


def message_batches(
    chunks: Iterable[Chunk], builder: ArrowBuilder, handler: Handler
) -> Iterator[Any]:
    """Give the messages as record batches. The rows before an error come first, as a short one."""
    try:
        for chunk in chunks:
            while chunk:
                spans: Any = chunk.spans  # NumPy declares its buffer only from Python 3.12
                done, error = builder.append(chunk.data, spans)
                if isinstance(error, DecodeError):
                    chunk.report(done, str(error), handler)
                elif error is not None:  # the record is sound, so it may not be skipped
                    fail(chunk.locate(done), str(error), None)
                chunk = chunk.part(done + 1)
            if builder.nbytes >= _BATCH_SIZE or builder.rows >= _MOST_ROWS:
                yield builder.finish()
    except RecordError:
        if builder.rows:
            yield builder.finish()
        raise
    if builder.rows:
        yield builder.finish()
