"""Writing to files that may take only a part, fail, or be interrupted."""

from __future__ import annotations

import io
from collections import deque
from typing import Any, Protocol

from tfnative._core import glue


class Writable(Protocol):
    def write(self, data: Any, /) -> object: ...


class Outbox:
    """Bytes on their way to a file. At each point where an interrupt can land, it is consistent.

    So a signal handler may drain it too, unless the file's own `write` is under way.
    """

    def __init__(self, file: Writable) -> None:
        self.file: Any = file
        self.parts: deque[bytes | memoryview] = deque()
        self.written = 0
        # The write that is not yet counted: where the file stood, and then what `write` returned.
        self._attempt: list[Any] = []
        self._calling = False
        self._tells = isinstance(file, io.BufferedWriter | io.BufferedRandom) and file.seekable()

    def drain(self) -> None:
        """Write every part. After an exception, the next call goes on where this one stopped."""
        while self.parts:
            if not self._attempt:
                self._write_first()
            self._count_attempt()

    def forget(self) -> None:
        self._attempt, self._calling = [], False
        self.parts.clear()

    def _write_first(self) -> None:
        written = self.written
        attempt = [self.file.tell() if self._tells else None]
        writing = map(self.file.write, map(self.parts.__getitem__, [0]))
        if self.parts and self.written == written:  # or a signal handler has written meanwhile
            try:
                self._attempt, self._calling = attempt, True
                attempt += writing  # the write and its result are one step
            finally:
                self._calling = False

    def _count_attempt(self) -> None:
        if not self._attempt:
            return
        attempt, part = self._attempt, self.parts[0]
        if len(attempt) == 2:
            try:
                count = glue.count_taken(self.file, attempt[1], len(part))
            except BlockingIOError:
                self._attempt = []
                raise
        else:
            count = self._taken_before_raising(attempt[0])
        rest = memoryview(part)[count:] if count < len(part) else None
        if attempt is self._attempt:  # or a signal handler has counted it meanwhile
            self._attempt, self.written = [], self.written + count
            if rest is None:
                del self.parts[0]
            else:
                self.parts[0] = rest

    def _taken_before_raising(self, position: int | None) -> int:
        if self._calling:
            raise RuntimeError("the file cannot be written from inside its own write()")
        if position is not None:
            return int(self.file.tell() - position)
        if type(self.file) in (io.FileIO, io.BytesIO):  # these take nothing if they raise
            return 0
        raise OSError("the file raised in the middle of a write, and cannot say how much it took")
