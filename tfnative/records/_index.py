"""Where each record of some plain files lies, and reading records by their numbers."""

from __future__ import annotations

import bisect
import errno
import os
import stat
import weakref
from array import array
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from tfnative._core import Buffer, abi, ffi, lib, own
from tfnative._io.mapped_file import map_file
from tfnative._io.paths import open_without_waiting
from tfnative._io.sniff import HEADER_SIZE, compression_of
from tfnative.records._chunks import BAD_DATA, CUT_IN_HEADER, Chunk, cut_in_record, length_fault
from tfnative.records._damage import Location
from tfnative.records._framing import refuse_delimited

if TYPE_CHECKING:
    from _tfnative.declarations import tfn_private_run
    from numpy.typing import NDArray

_WINDOW = 1 << 16
_SMALLEST_RECORD = HEADER_SIZE + abi.TFN_RECORD_FOOTER_SIZE
# After a record of this size, only the next header is read.
_LARGE_RECORD = _WINDOW // 4
_MOST_MAPPED = 8192  # by all Datasets together; a process may have about 65,000 mappings
_mapped: dict[int, int] = {}  # the count of files, for each Index that maps them
_CHANGED = "the file has changed since the Dataset was made; make a new Dataset"
_SALVAGE = 'to keep the sound records, copy read(path, on_error="skip") to a new file'
_NOWHERE = Location("", None, 0, 0)


class IndexedFile(NamedTuple):
    path: str
    first_record: int
    size: int
    modified: int


def _require_plain(path: str, status: os.stat_result, descriptor: int) -> None:
    if not stat.S_ISREG(status.st_mode):
        reason = "Not a regular file, so it cannot be read by index; use read() or batches()"
        raise OSError(errno.ESPIPE, reason, path)
    if compression := compression_of(os.pread(descriptor, _WINDOW, 0)):
        raise Location(path, None, 0, 0).error(
            f"the file is compressed with {compression}, so it cannot be read by index; use "
            "read() or batches(), or decompress it by copying read(path) to a Writer with "
            "compression=None"
        )


def _walk(file: IndexedFile, descriptor: int, splits: array[int]) -> None:
    """Add where each of a file's records ends."""
    stop = ffi.new("tfn_private_scan_stop*")
    ends = np.empty(_WINDOW // _SMALLEST_RECORD, np.int64)
    slots, start, position = ffi.from_buffer("int64_t[]", ends), splits[-1], 0

    def refuse(cause: str) -> NoReturn:
        where = Location(file.path, None, len(splits) - 1 - file.first_record, splits[-1] - start)
        if not where.record:
            refuse_delimited(file.path, file.path)
        raise where.error(f"{cause}; {_SALVAGE}" if where.record else cause)

    while position < file.size:
        wanted = HEADER_SIZE if stop.needed >= _LARGE_RECORD else _WINDOW
        window = os.pread(descriptor, min(wanted, file.size - position), position)
        if len(window) < HEADER_SIZE:
            refuse(CUT_IN_HEADER)
        count = lib.tfn_private_walk_headers(window, len(window), slots, len(ends), stop)
        splits.frombytes((ends[:count] + (start + position)).tobytes())
        position += stop.position
        if stop.reason not in (abi.TFN_SCAN_FULL, abi.TFN_SCAN_INCOMPLETE):
            refuse(length_fault(stop.reason, window[stop.position :], position, file.path))
    if position > file.size:
        splits.pop()
        refuse(cut_in_record(stop.needed))


def _mapping(file: IndexedFile) -> Any:
    """Reading works without one, and is what reports a file's fault."""
    with suppress(OSError, MemoryError):
        mapping, status = map_file(file.path, at_random=True)
        if (status.st_size, status.st_mtime_ns) == (file.size, file.modified):
            return ffi.from_buffer(mapping)
    return ffi.NULL


class Index:
    """It holds no file open, and never changes."""

    def __init__(self, files: list[IndexedFile], splits: array[int]) -> None:
        self.files, self.splits, self.count = files, splits, len(splits) - 1
        maps = splits[-1] <= self.count * abi.TFN_SMALL_RECORD
        if maps := maps and sum(_mapped.copy().values()) + len(files) <= _MOST_MAPPED:
            weakref.finalize(self, _mapped.pop, id(self), None)
            _mapped[id(self)] = len(files)
        self._described = [
            (
                ffi.new("char[]", os.fsencode(one.path)),
                *one[1:],
                _mapping(one) if maps else ffi.NULL,
            )
            for one in files
        ]
        self._parts = (
            ffi.new("tfn_private_indexed_file[]", self._described),
            len(files),
            ffi.from_buffer("int64_t[]", splits),
            self.count,
        )
        self._native = ffi.new("tfn_private_record_index*", self._parts)

    @classmethod
    def of(cls, paths: list[str]) -> Index:
        files, splits = [], array("q", [0])
        for path in paths:
            with open_without_waiting(path) as opened:
                status = os.fstat(opened.fileno())
                _require_plain(path, status, opened.fileno())
                # A worker may have another folder. abspath() would misread ".." after a link.
                whole = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
                files.append(
                    IndexedFile(whole, len(splits) - 1, status.st_size, status.st_mtime_ns)
                )
                _walk(files[-1], opened.fileno(), splits)
        return cls(files, splits)

    def locate(self, record: int) -> Location:
        following = bisect.bisect_right(self.files, record, key=lambda file: file.first_record)
        path, first, *_ = self.files[following - 1]
        return Location(path, None, record - first, self.splits[record] - self.splits[first])

    def fetch(self, picks: Any, count: int) -> tuple[Buffer, tfn_private_run]:
        """Checked records, after their spans, and a run that points into those."""
        run = ffi.new("tfn_private_run*")
        data = own(Buffer, lib.tfn_private_fetch_records, self._native, picks, count, run)
        if run.done < count:
            where, fault = self.locate(picks[run.done]), run.fetch_fault
            if fault > 0:
                raise OSError(fault, f"{os.strerror(fault)}, for a Dataset's file", where.source)
            raise where.error(_CHANGED if fault == abi.TFN_FILE_CHANGED else BAD_DATA)
        return data, run

    def fetch_all(self, picks: NDArray[np.int64]) -> tuple[Buffer, tfn_private_run]:
        return self.fetch(ffi.from_buffer("int64_t[]", picks), len(picks))

    def chunk_of(self, fetched: Buffer, picks: NDArray[np.int64]) -> Chunk:
        """What `fetch_all` gave for `picks`, as a chunk that knows where each record lies."""
        spans: NDArray[np.int64] = np.ndarray((len(picks), 2), np.int64, fetched)
        return _Picked(fetched, spans, _NOWHERE, self, picks)


@dataclass(frozen=True)
class _Picked(Chunk):
    """Records in any order, which `origin` counts among the picks."""

    index: Index
    picks: NDArray[np.int64]

    def locate(self, index: int) -> Location:
        return self.index.locate(int(self.picks[self.origin.record + index]))
