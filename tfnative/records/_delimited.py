"""Cutting a stream into chunks of messages, each of which follows its varint length.

Such a stream has no CRC and no mark, and its first bytes can be those of any other format. So
nothing here goes by them, except to word the refusal of what is no message.
"""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from tfnative._core import abi, ffi, lib
from tfnative._errors import RecordError
from tfnative._files.binary_type import RECORDS_JUDGED
from tfnative._files.naming import true_nature
from tfnative._io import system
from tfnative._io.changes import only_growing, regular_descriptor
from tfnative._io.inflate import (
    PIECE_SIZE,
    BrokenStreamError,
    CutStreamError,
    FlushedStreamError,
    compression_for,
    inflate,
)
from tfnative._io.places import Place, name_of, place_of
from tfnative._io.read import Readable
from tfnative._io.record_folders import named_files
from tfnative._io.sniff import HEADER_SIZE, Kind, compression_of, has_header, identify
from tfnative.records._chunks import Chunk, cut_in_record
from tfnative.records._damage import Handler, Location, fail
from tfnative.records._source import File, Files, list_files, pieces_of

if TYPE_CHECKING:
    from collections.abc import Generator

    from numpy.typing import NDArray

_MOST_RECORDS = 4096
_SNIFFED = 4096
_TFRECORD = 'a TFRecord file; leave out framing="delimited"'
_LENGTH_FAULTS = {
    abi.TFN_SCAN_BAD_LENGTH: "its length is a varint that does not end",
    abi.TFN_SCAN_TOO_LONG: "its length is past the 2 GiB limit of a record",
}


@dataclass(frozen=True)
class _DelimitedChunk(Chunk):
    first_record: int  # of the whole chunk, of which this may be a part
    starts: NDArray[np.int64]  # of each length in the whole chunk

    def locate(self, index: int) -> Location:
        source, compression, record, offset, _ = self.origin
        start = int(self.starts[record + index - self.first_record])
        return Location(source, compression, record + index, offset + start)

    def report(self, index: int, cause: str, handler: Handler) -> None:
        """Raise for a bad record. The fault may lie in its length, so no reader may go on."""
        fail(self.locate(index), cause, None)


def _files_of(given: Any) -> list[File]:
    if (place := place_of(given, "a reader")) is None:
        return list_files([given])
    if place.is_folder():
        reason = (
            "Nothing tells a folder's delimited streams from its other files; "
            f"give a pattern, such as {os.path.join(place.name, '*.bin')}"
        )
        raise IsADirectoryError(errno.EISDIR, reason, place.name)
    return [path if place.is_local else place.at(path) for path in named_files(place)]


def delimited_files(files: Files) -> list[File]:
    """List the files to read as delimited streams. A pattern gives every file that it fits."""
    is_one = isinstance(files, str | bytes | bytearray | memoryview | os.PathLike | Readable)
    if isinstance(files, Iterable) and not is_one:
        return [file for given in files for file in _files_of(given)]
    return _files_of(files) if place_of(files, "a reader") else list_files(files)


def _inflates(head: bytes, compression: str) -> bool:
    """Whether it is a whole compressed stream, or a long start of one."""
    try:
        for _ in inflate([head], compression):
            pass
    except BrokenStreamError as error:
        is_cut = isinstance(error, CutStreamError)
        return isinstance(error, FlushedStreamError) or (is_cut and len(head) >= _SNIFFED)
    return True


def _other_format(head: bytes) -> str | None:
    """Name the format whose mark the first bytes have, in words that follow "it is"."""
    compression = compression_of(head)
    if compression == "Snappy":
        return "compressed with Snappy, which is read only as TFRecord"
    if compression and _inflates(head, compression):
        if identify(head).kind is Kind.RECORDS:
            return _TFRECORD
        way = "name it *.gz, or give gzip.open(path)" if compression == "gzip" else "name it *.zz"
        return f"compressed with {compression}, which only its name can say; {way}"
    return None if (found := identify(head)).kind is Kind.UNMARKED else found.text


def _may_be_message(record: bytes) -> bool:
    return bool(lib.tfn_private_is_whole_fields(record, len(record)))


class _Scanner:
    def __init__(self, name: str, file: Readable, compression: str | None) -> None:
        self._pieces = pieces_of(file)
        self._plain: int | None = None  # the descriptor of a file whose size is the stream's
        if (descriptor := regular_descriptor(file)) is not None:
            start = file.tell()  # type: ignore[attr-defined]
            self._pieces = only_growing(self._pieces, descriptor, start)
            self._plain = None if compression else descriptor
        if compression:
            self._pieces = filter(None, inflate(self._pieces, compression))
        self._origin = Location(name, compression, 0, 0)  # the next record's number; `_data`
        self._data = b""
        self._position = 0  # in `_data`
        self._broken: BrokenStreamError | None = None
        self.suspicion: str | None = None  # another format, until a first message shows otherwise
        self.fault: tuple[Location, str] | None = None

    def _fill(self, needed: int) -> bool:
        """Read until `needed` bytes are held from here on, and say whether they are.

        Memory grows with the bytes that come, and never with a length.
        """
        held, pieces = len(self._data) - self._position, []
        size = os.fstat(self._plain).st_size if self._plain and needed > held + PIECE_SIZE else 0
        if 0 < size < self._here().offset + needed:
            return False
        try:
            while held < needed and (piece := next(self._pieces, b"")):
                pieces.append(piece)
                held += len(piece)
        except BrokenStreamError as error:
            self._broken = error
        if pieces:
            self._data = b"".join([memoryview(self._data)[self._position :], *pieces])
            self._origin, self._position = self._here(), 0
        return held >= needed

    def _here(self) -> Location:
        return self._origin._replace(offset=self._origin.offset + self._position)

    def _refuse(self, nature: str) -> NoReturn:
        cause = f"not a delimited stream: it is {nature}"
        fail(self._origin._replace(record=0, offset=0), cause, None)

    def _fault(self, reason: int, needed: int) -> str | None:
        """Why no record starts here, unless the stream has simply ended."""
        rest = self._data[self._position : self._position + HEADER_SIZE]
        if reason in _LENGTH_FAULTS:
            return _LENGTH_FAULTS[reason]
        if self._broken and (rest or not isinstance(self._broken, FlushedStreamError)):
            return str(self._broken)
        if not rest:
            return None
        return cut_in_record(needed) if min(rest) < 0x80 else "the file is cut off inside a length"

    def chunks(self) -> Iterator[Chunk]:
        """Give the chunks before any fault, and then set `fault` to it."""
        self._fill(HEADER_SIZE)
        if has_header(self._data):
            self._refuse(_TFRECORD)
        if compression_of(self._data):
            self._fill(_SNIFFED)
        self.suspicion = _other_format(self._data[:_SNIFFED])
        stop = ffi.new("tfn_private_scan_stop*")
        found = np.empty((_MOST_RECORDS, 2), np.int64)
        slices = ffi.from_buffer("tfn_private_slice[]", found)
        while True:
            data, start, first = self._data, self._position, self._origin.record
            count = lib.tfn_private_scan_delimited(data, len(data), start, slices, len(found), stop)
            if count:
                spans = found[:count].copy()
                starts = np.concatenate([[start], spans[:-1, 0] + spans[:-1, 1]])
                chunk = _DelimitedChunk(data, spans, self._origin, first, starts)
                if self.suspicion and spans[:, 1].any():
                    if not _may_be_message(next(filter(None, chunk.records()))):
                        self._refuse(self.suspicion)
                    self.suspicion = None
                yield chunk
            self._origin = self._origin._replace(record=first + count)
            self._position = stop.position
            is_short = stop.reason == abi.TFN_SCAN_INCOMPLETE
            if stop.reason != abi.TFN_SCAN_FULL and not (is_short and self._fill(stop.needed)):
                break
        if cause := self._fault(stop.reason, stop.needed):
            self.fault = self._here(), cause


@contextmanager
def _scanner_of(file: File) -> Iterator[_Scanner]:
    """Open a file for scanning. It is inflated as its name says, and a file object never is."""
    if isinstance(file, str):
        with open(file, "rb", buffering=0) as local:
            system.go_to_start(local)
            yield _Scanner(file, local, compression_for(file))
    elif isinstance(file, Place):
        compression = None if file.compression else compression_for(file.path)
        with file.open() as remote:
            yield _Scanner(file.name, remote, compression)
    else:
        yield _Scanner(name_of(file) or f"<{type(file).__name__}>", file, None)


def delimited_chunks(file: File, handler: Handler) -> Generator[Chunk, None, None]:
    with _scanner_of(file) as scanner:
        yield from scanner.chunks()
    if scanner.fault:
        where, cause = scanner.fault
        if nature := scanner.suspicion or true_nature(where.source, Kind.RECORDS):
            cause += f", so this may not be a delimited stream: it is {nature}"
        handler(where, cause, None)


def starts_delimited(file: File) -> bool:
    """Whether a file starts as a delimited stream.

    This only words an error, and picks no reader.
    """
    count = 0
    with suppress(RecordError, OSError), _scanner_of(file) as scanner:
        for chunk in scanner.chunks():
            if not count and len(chunk) >= 4 and not chunk.spans[:4, 1].any():
                return False  # the high bytes of a TFRecord's length look like empty messages
            for record in filter(None, chunk.records()):
                if not _may_be_message(record):
                    return False
                if (count := count + 1) == RECORDS_JUDGED:
                    return True
        return count > 0 and not scanner.fault
    return False
