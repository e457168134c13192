"""From what a caller names to the plain bytes of each file."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from tfnative._core.glue import Window
from tfnative._io import snappy, system
from tfnative._io.changes import only_growing, regular_descriptor
from tfnative._io.inflate import PIECE_SIZE, BrokenStreamError, FlushedStreamError, inflate
from tfnative._io.paths import local_path
from tfnative._io.places import FsspecFile, Place, name_of, place_of
from tfnative._io.read import Readable, checked_bytes
from tfnative._io.record_folders import record_files
from tfnative._io.sniff import HEADER_SIZE, compression_of

# A local path, a file on another file system, or an open file.
File = str | Place | Readable
_Named = str | os.PathLike[str] | Readable | FsspecFile
Files = _Named | Iterable[_Named]


def _files_of(given: object, events: bool, local_for: str) -> list[File]:
    if isinstance(given, Place):
        return [given]
    if local_for and isinstance(given, str | os.PathLike):
        local_path(given, local_for)
    if (place := place_of(given, "a reader")) is not None:
        paths = record_files(place, events)
        return [path if place.is_local else place.at(path) for path in paths]
    if isinstance(given, Readable):
        return [given]
    raise TypeError(f"expected a path or a binary file, not {type(given).__name__}")


def list_files(
    files: Files | Iterable[File], *, events: bool = False, local_for: str = ""
) -> list[File]:
    """Expand patterns and folders now, so that a wrong name fails before any reading.

    With `events`, a folder that has event files gives only those. `local_for` names a caller that
    takes no URL.
    """
    if isinstance(files, bytes | bytearray | memoryview | Window):
        raise TypeError("expected a path or a file, not bytes; wrap a file's bytes in io.BytesIO")
    several = isinstance(files, Iterable) and not isinstance(files, str | os.PathLike | Readable)
    listed: Any = files if several else [files]
    return [file for given in listed for file in _files_of(given, events, local_for)]


def can_be_read_twice(file: File) -> bool:
    return isinstance(file, Place) or (isinstance(file, str) and os.path.isfile(file))


def pieces_of(file: Readable) -> Iterator[bytes]:
    if isinstance(nothing := file.read(0), str):
        checked_bytes(nothing)  # refuses it, before a read could fail to decode
    while piece := checked_bytes(file.read(PIECE_SIZE)):
        yield piece


class InflatedFile:
    """A file's bytes, inflated if need be. `fault` says why they ended early, if they did."""

    def __init__(self, name: str, file: Readable, descriptor: int | None = None) -> None:
        self.name = name
        self.fault: str | None = None
        self.flushed = False  # the fault is none if it falls between records
        self._descriptor = descriptor
        self._pieces = pieces_of(file)
        if (watched := regular_descriptor(file)) is not None:
            self._pieces = only_growing(self._pieces, watched, file.tell())  # type: ignore[attr-defined]
        pieces, head = self._pieces, b""
        while len(head) < 2 * HEADER_SIZE and (piece := self.read()):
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
            if self.fault is None:
                self.fault, self.flushed = str(error), isinstance(error, FlushedStreamError)
            return b""

    def known_size(self) -> int | None:
        """The size now, where that is known without reading. An event file may still grow."""
        if self._descriptor is None or self.compression:
            return None
        return os.fstat(self._descriptor).st_size or None


@contextmanager
def open_inflated(file: File) -> Iterator[InflatedFile]:
    if isinstance(file, str):
        with open(file, "rb", buffering=0) as local:
            system.go_to_start(local)
            yield InflatedFile(file, local, regular_descriptor(local))
    elif isinstance(file, Place):
        with file.open() as remote:
            yield InflatedFile(file.name, remote)
    else:
        yield InflatedFile(name_of(file) or f"<{type(file).__name__}>", file)
