"""From what a caller names to the plain bytes of each file."""

from __future__ import annotations

import errno
import glob
import itertools
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tfnative._io import snappy
from tfnative._io.inflate import PIECE_SIZE, BrokenStreamError, FlushedStreamError, inflate
from tfnative._io.read import Readable, checked_bytes
from tfnative._io.sniff import HEADER_SIZE, compression_of
from tfnative.records._folders import record_files_among

File = str | Readable
Files = str | os.PathLike[str] | Readable | Iterable[str | os.PathLike[str] | Readable]


def _paths(name: str, events: bool) -> list[str]:
    if os.path.isdir(name):
        return record_files_among(glob.glob(os.path.join(glob.escape(name), "*")), name, events)
    if os.path.exists(name):
        return [name]
    if "://" in name:
        lack = "Not a local path; open it and pass the file object"
    elif glob.escape(name) != name:
        matches, lack = glob.glob(name, recursive=True), "No file matches the pattern"
        if matches and os.path.basename(name) in ("*", "**"):  # it chooses no more than a folder
            return record_files_among(matches, name, events)
        if paths := sorted(path for path in matches if not os.path.isdir(path)):
            return paths
    else:
        lack = os.strerror(errno.ENOENT)
    raise FileNotFoundError(errno.ENOENT, lack, name)


def list_files(files: Files, *, events: bool = False) -> list[File]:
    """Expand patterns and folders now, so that a wrong name fails before any reading.

    With `events`, a folder that has event files gives only those.
    """
    if isinstance(files, bytes | bytearray | memoryview):
        raise TypeError("expected a path or a file, not bytes; wrap a file's bytes in io.BytesIO")
    several = isinstance(files, Iterable) and not isinstance(files, str | os.PathLike | Readable)
    found: list[File] = []
    for file in files if several else [files]:  # type: ignore[union-attr]
        if isinstance(file, str | os.PathLike):
            found += _paths(os.fsdecode(file), events)
        elif isinstance(file, Readable):
            found.append(file)
        else:
            raise TypeError(f"expected a path or a binary file, not {type(file).__name__}")
    return found


def _pieces(file: Readable) -> Iterator[bytes]:
    if isinstance(nothing := file.read(0), str):
        checked_bytes(nothing)  # refuses it, before a read could fail to decode
    while piece := checked_bytes(file.read(PIECE_SIZE)):
        yield piece


class Stream:
    """A file's bytes, inflated if need be. `fault` says why they ended early, if they did."""

    def __init__(self, name: str, file: Readable, descriptor: int | None = None) -> None:
        self.name = name
        self.fault: str | None = None
        self.flushed = False  # the fault is none if it falls between records
        self._descriptor = descriptor
        pieces, head = _pieces(file), b""
        while len(head) < 2 * HEADER_SIZE and (piece := next(pieces, b"")):
            head += piece
        self.compression = compression_of(head)
        pieces = itertools.chain([head], pieces)
        if self.compression == "Snappy":
            pieces = snappy.unpack(pieces)
        elif self.compression:
            pieces = inflate(pieces, self.compression)
        self._pieces = filter(None, pieces)

    def read(self) -> bytes:
        try:
            return next(self._pieces, b"")
        except BrokenStreamError as error:
            self.fault, self.flushed = str(error), isinstance(error, FlushedStreamError)
            return b""

    def known_size(self) -> int | None:
        """The size now, where that is known without reading. An event file may still grow."""
        if self._descriptor is None or self.compression:
            return None
        status = os.fstat(self._descriptor)
        return status.st_size if stat.S_ISREG(status.st_mode) and status.st_size else None


@contextmanager
def open_stream(file: File) -> Iterator[Stream]:
    if isinstance(file, str):
        with open(file, "rb", buffering=0) as opened:
            yield Stream(file, opened, opened.fileno())
    else:
        name = getattr(file, "name", None)
        yield Stream(name if isinstance(name, str) and name else f"<{type(file).__name__}>", file)
