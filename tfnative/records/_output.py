"""Framed records on their way to a file: through a compressor, a full disk, interrupts and forks.

Each step moves bytes from one queue to the next at once, as _core/uninterruptible.py explains.
So a call that raises loses nothing, and a signal handler may call in at any point.
"""

from __future__ import annotations

import io
import os
import threading
import warnings
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from tfnative._core.glue import locked
from tfnative._core.uninterruptible import together
from tfnative._io.drafts import Draft, RemoteDraft
from tfnative._io.inflate import WINDOW_BITS
from tfnative._io.write import Outbox

_BUFFER_SIZE = 1 << 16
_LOST = "the last records are not in the file"


class RecordOutput:
    """A Writer's file and buffers. It outlives a Writer that is dropped, to keep the records."""

    def __init__(
        self,
        file: Any,
        owned: bool,
        compression: str | None,
        draft: Draft | RemoteDraft | None = None,
        name: str | None = None,
    ) -> None:
        self._file, self._owned, self._draft = file, owned, draft
        self._name = name or getattr(file, "name", None)
        self._records: list[bytes] = []
        self._size = 0  # since the file last took everything
        self._deflater = zlib.compressobj(wbits=WINDOW_BITS[compression]) if compression else None
        self._ending: Iterator[bytes] = iter(())
        if self._deflater:
            self._ending = map(self._deflater.flush, [zlib.Z_FINISH])
        self._outbox = Outbox(file)
        self._lock = threading.RLock()
        self._inherited = self._closed = self._finished = self._has_written = False
        self._fault: str | None = None  # why nothing more can be written
        self.reported = False  # close() has raised, and said what is missing
        _outputs.add(weakref.ref(self, _outputs.discard))

    def write(self, record: bytes) -> None:
        size = len(record)
        with locked(self._lock):
            # A large piece waits alone, because joining it to others would copy it.
            if max(self._size, size) >= _BUFFER_SIZE or self._outbox.parts:
                self._require_open()
                self._send()  # first, so that if this raises, the record is not half taken
            if self._closed or self._fault:
                self._require_open()
            self._records += (record,)
            self._size, self._has_written = self._size + size, True
            # A child may end with os._exit(), and a caller's file has a buffer of its own.
            if self._inherited or not self._owned:
                self._send()
            if self._inherited:
                self._flush_file()

    def flush(self) -> None:
        with locked(self._lock):
            if self._inherited and not self._closed:
                return  # it holds nothing back
            self._require_open()
            self._compress()
            if self._deflater:
                syncing = map(self._deflater.flush, [zlib.Z_SYNC_FLUSH])
                if not self._closed:
                    self._outbox.parts += syncing
            self._send()
            self._flush_file()
            self._show()

    def close(self) -> None:
        with locked(self._lock):
            if self._finished:
                return
            self._closed = True
            try:
                if self._has_written or not self._inherited:
                    self._finish_stream()
                self._show()
                if self._draft and not self._inherited:
                    self._draft.remove_partial()
                if self._owned:
                    self._file.close()
            except OSError as error:
                self.reported = True
                is_hidden = self._draft and not self._draft.is_published
                lack = f"{_LOST}, so it has not taken its name" if is_hidden else _LOST
                reason = f"{error.strerror or error}; {lack}"
                if error.errno is None:
                    raise OSError(reason) from error
                raise OSError(error.errno, reason, self._name) from error
            self._finished = True

    @property
    def is_hidden(self) -> bool:
        """Whether the records are in a draft, whose fate this process decides."""
        is_draft = self._draft is not None and not self._draft.is_published
        return is_draft and not self._inherited and not self._finished

    def set_aside(self) -> str | None:
        """End a hidden file without replacing the old one, and say where any records are."""
        with locked(self._lock):
            assert self._draft is not None
            self._closed, kept = True, None
            if self._has_written and not self._file.closed:
                which = "the records so far"
                try:
                    self._finish_stream()
                except OSError as error:
                    which = f"the records that could be written ({error.strerror or error})"
                try:
                    kept = f"{which} are in {self._draft.keep_as_partial()}"
                except OSError as error:
                    kept = f"the records so far could not be kept ({error.strerror or error})"
            self._draft.discard()
            self._finished = True
            return kept and f"{self._name} was not written, and any old file stays; {kept}"

    def abandon(self) -> None:
        try:
            if self.is_hidden:
                if notice := self.set_aside():
                    warnings.warn(f"a Writer was not closed: {notice}", RuntimeWarning, 1)
            elif not self.reported and not getattr(self._file, "closed", False):
                self.close()
        finally:
            if self._owned:
                self._file.close()

    def _show(self) -> None:
        if self._draft is None or self._inherited or self._file.closed:
            return
        try:
            self._draft.show()
        except (OSError, ValueError):
            if not self._finished:  # or a signal handler has closed it meanwhile
                raise

    def _require_open(self) -> None:
        if self._closed:
            raise ValueError("the Writer is closed")
        if self._fault:
            raise OSError(self._fault)

    def _compress(self) -> None:
        data = filter(None, map(b"".join, [self._records]))
        if self._deflater:
            data = filter(None, map(self._deflater.compress, data))
        try:
            together(partial(self._outbox.parts.extend, data), self._records.clear)
        except MemoryError:
            if self._deflater:  # it may have taken a part
                self._fault = "the compressor ran out of memory"
            raise

    def _send(self) -> None:
        self._compress()
        self._outbox.drain()
        self._size = 0

    def _finish_stream(self) -> None:
        if self._fault:
            raise OSError(self._fault)
        self._compress()
        self._outbox.parts += self._ending
        self._outbox.drain()
        self._flush_file()

    def _flush_file(self) -> None:
        if not self._owned and not self._finished and hasattr(self._file, "flush"):
            self._file.flush()

    def before_fork(self) -> None:
        """Write what a child would otherwise put its own records before, or write again."""
        if not self._closed and not self._fault and self._lock.acquire(blocking=False):
            try:
                with suppress(OSError, ValueError, RuntimeError):  # the next call will report it
                    self._send()
                    if isinstance(self._file, io.BufferedWriter | io.BufferedRandom):
                        self._flush_file()
            finally:
                self._lock.release()

    def after_fork_in_child(self) -> None:
        was_busy = not self._lock.acquire(blocking=False)
        self._lock, self._inherited, self._has_written = threading.RLock(), True, False
        self._records.clear()
        self._outbox.forget()
        if self._deflater:
            self._fault = "a compressed Writer belongs to the process that opened it: open another"
        elif was_busy and not self._owned:
            self._fault = "another thread was writing to this file when the process forked"


# A WeakSet would raise if another thread added to it during a loop.
_outputs: set[weakref.ref[RecordOutput]] = set()


def _tell_each(event: Callable[[RecordOutput], None]) -> None:
    for reference in _outputs.copy():
        if output := reference():
            event(output)


os.register_at_fork(
    before=partial(_tell_each, RecordOutput.before_fork),
    after_in_child=partial(_tell_each, RecordOutput.after_fork_in_child),
)
