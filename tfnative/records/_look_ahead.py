"""Inferring features from the first records, which are then read again."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress

from tfnative._errors import RecordError
from tfnative.records._chunks import Chunk
from tfnative.records._damage import Handler, fail, ignore
from tfnative.records._features import Features
from tfnative.records._framing import Framing, example_chunks
from tfnative.records._inference import SAMPLE_SIZE, Survey
from tfnative.records._source import File, can_be_read_twice


class _Replay:
    """Keeps the chunks that a look ahead takes, and any error that ends them, to give again."""

    def __init__(self, chunks: Iterator[Chunk]) -> None:
        self._chunks = chunks
        self._taken: deque[Chunk] = deque()
        self._error: RecordError | None = None

    def look_ahead(self) -> Iterator[Chunk]:
        try:
            for chunk in self._chunks:
                self._taken.append(chunk)
                yield chunk
        except RecordError as error:
            self._error = error

    def __iter__(self) -> Iterator[Chunk]:
        while self._taken:
            yield self._taken.popleft()
        if self._error:
            raise self._error
        yield from self._chunks


def look_ahead(
    files: list[File], chunks: Iterator[Chunk], handler: Handler, framing: Framing = "tfrecord"
) -> tuple[Features, Iterable[Chunk]]:
    """The features of the files' first records, and all of `chunks`, which are theirs."""
    # A fault in the sample is met again later, after the good records before it.
    survey, quiet = Survey(), fail if handler is fail else ignore
    whole: Iterable[Chunk] = chunks
    if all(map(can_be_read_twice, files)):
        sample: Iterator[Chunk] = example_chunks(files, framing, quiet)  # big records are not held
    else:
        whole = _Replay(chunks)
        sample = whole.look_ahead()
    with suppress(RecordError):
        survey.add_sample(sample, SAMPLE_SIZE, quiet)
    return survey.features(), whole
