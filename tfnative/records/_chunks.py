"""Cutting files into chunks of checked records, and finding the next record after damage."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Concatenate, NamedTuple, ParamSpec

import numpy as np

from tfnative._core import Buffer, abi, ffi, glue, lib, own
from tfnative._files.naming import true_nature
from tfnative._io.sniff import HEADER_SIZE, Kind, has_header, identify
from tfnative.records._damage import Handler, Location, fail
from tfnative.records._source import File, InflatedFile, open_inflated

if TYPE_CHECKING:
    from collections.abc import Callable, Generator

    from _tfnative.declarations import NewHandle, tfn_private_run
    from numpy.typing import NDArray

P = ParamSpec("P")

_FOOTER_SIZE = abi.TFN_RECORD_FOOTER_SIZE
_MAX_RECORDS = 4096
_SNIFFED = 4096
CUT_IN_HEADER = "the file is cut off inside this record's header"
BAD_DATA = "the CRC of its data is wrong"
# A search inside bad records checks their bytes again, up to this many times the file's size.
_RECHECK_FACTOR = 4


@dataclass(frozen=True)
class Chunk:
    """Records that follow one another, and whose CRCs are right."""

    data: bytes
    spans: NDArray[np.int64]  # each record's start and size in `data`
    origin: Location  # the first record's number, and the offset of `data`

    def __len__(self) -> int:
        return len(self.spans)

    def part(self, start: int, stop: int | None = None) -> Chunk:
        if start == 0 and (stop is None or stop >= len(self.spans)):
            return self
        origin = self.origin._replace(record=self.origin.record + start)
        return replace(self, spans=self.spans[start:stop], origin=origin)

    def records(self) -> list[bytes]:
        return glue.slices(self.data, self.spans, False)

    def locate(self, index: int) -> Location:
        source, compression, record, offset, _ = self.origin
        start = int(self.spans[index, 0]) - HEADER_SIZE
        return Location(source, compression, record + index, offset + start)

    def report(self, index: int, cause: str, handler: Handler) -> None:
        handler(self.locate(index), cause, HEADER_SIZE + int(self.spans[index, 1]) + _FOOTER_SIZE)

    def run(
        self,
        function: Callable[Concatenate[tfn_private_run, P], NewHandle],
        /,
        *more: P.args,
        **named: P.kwargs,
    ) -> Run:
        """Call a native function that takes a tfn_private_run."""
        data, spans = ffi.from_buffer(self.data), ffi.from_buffer("tfn_private_slice[]", self.spans)
        run = ffi.new("tfn_private_run*", (data, spans, len(self)))
        found = own(Buffer, function, run, *more, **named)
        return Run(found, run.done, ffi.string(run.malformed).decode() if run.malformed else None)


class LooseChunk(Chunk):
    """Records that come from no file, so that an error can give only their numbers."""

    def locate(self, index: int) -> Location:
        return self.origin._replace(record=self.origin.record + index)


class Run(NamedTuple):
    found: Buffer
    done: int  # the records before any fault
    malformed: str | None


def cut_in_record(size: int) -> str:
    return f"the file is cut off inside this record of {size} bytes"


def length_fault(reason: int, rest: bytes, offset: int, name: str) -> str:
    """What is wrong with the header that `rest` starts with."""
    if reason == abi.TFN_SCAN_TOO_LONG:
        length = int.from_bytes(rest[:8], "little")
        return f"its length, {length} bytes, is past the 2 GiB limit of a record"
    if offset > 0:
        return "the CRC of its length is wrong"
    if (found := identify(rest)).kind not in (Kind.UNMARKED, Kind.RECORDS):
        return f"not a record file: it is {found.text}"
    fault = "the CRC of its length is wrong, so this may not be a record file"
    return f"{fault}: it is {nature}" if (nature := true_nature(name, Kind.RECORDS)) else fault


class _Scanner:
    def __init__(self, stream: InflatedFile, handler: Handler) -> None:
        self._stream = stream
        self._handler = handler
        self._piece = b""  # the last that was read
        self._read = 0  # where it ends in the stream
        self._data = b""  # that piece, or bytes that end inside it
        self._position = 0  # in `_data`
        self._offset = 0  # of `_data` in the stream
        self._record = 0
        self._rechecked = 0
        self._damage: tuple[Location, str] | None = None  # whose end is not found yet

    def chunks(self) -> Iterator[Chunk]:
        stream, stop = self._stream, ffi.new("tfn_private_scan_stop*")
        spans = np.empty((_MAX_RECORDS, 2), np.int64)
        slices = ffi.from_buffer("tfn_private_slice[]", spans)
        while True:
            data = self._data
            count = lib.tfn_private_scan_records(
                data, len(data), self._position, slices, len(spans), stop
            )
            if count:
                self._end_damage()
                origin = Location(stream.name, stream.compression, self._record, self._offset)
                yield Chunk(data, spans[:count].copy(), origin)
                self._record += count
            self._position = stop.position
            if stop.reason == abi.TFN_SCAN_INCOMPLETE:
                if not self._fill(stop.needed) and not self._pass_cut(stop.needed):
                    return
            elif stop.reason == abi.TFN_SCAN_BAD_DATA:
                self._pass_bad_data(stop.needed)
            elif stop.reason != abi.TFN_SCAN_FULL:
                rest = self._data[self._position : self._position + _SNIFFED]
                here = self._here()
                self._begin_damage(length_fault(stop.reason, rest, here.offset, here.source))
                self._search()

    def _here(self) -> Location:
        offset = self._offset + self._position
        return Location(self._stream.name, self._stream.compression, self._record, offset)

    def _fill(self, needed: int) -> bool:
        """Read until `needed` bytes are held from here on, and say whether they are.

        Memory grows with the bytes that come, and never with a length.
        """
        here, held_end = self._offset + self._position, self._offset + len(self._data)
        if (end := here + needed) <= held_end:
            return True
        if end > self._read and needed > HEADER_SIZE and end > (self._stream.known_size() or end):
            return False
        unused = len(self._piece) - (self._read - held_end)
        parts = [memoryview(self._data)[self._position :], memoryview(self._piece)[unused:]]
        while self._read < end and (piece := self._stream.read()):
            parts.append(memoryview(piece))
            self._piece, self._read = piece, self._read + len(piece)
        if self._read - len(self._piece) <= here:
            self._data, self._offset = self._piece, self._read - len(self._piece)
        elif self._read > held_end:
            # Only a record that lies across pieces is copied, with a little of what follows it.
            if (surplus := self._read - end - _SNIFFED) > 0:
                parts[-1] = parts[-1][:-surplus]
            self._data, self._offset = b"".join(parts), here
        self._position = here - self._offset
        return end <= self._read

    def _pass_cut(self, needed: int) -> bool:
        """Report that too few bytes are left for a record, and say whether any may follow."""
        between_records = self._position == len(self._data)
        fault = None if self._stream.flushed and between_records else self._stream.fault
        if needed > HEADER_SIZE:
            self._begin_damage(fault or cut_in_record(needed))
            self._search()
            return True
        if fault or self._position < len(self._data):
            self._begin_damage(fault or CUT_IN_HEADER)
        self._position = len(self._data)
        if fault and self._damage:
            where, cause = self._damage
            self._handler(where, cause if cause == fault else f"{cause}, and {fault}", None)
        else:
            self._end_damage()
        return False

    def _pass_bad_data(self, size: int) -> None:
        self._begin_damage(BAD_DATA)
        is_last = not self._fill(size + 1)
        self._fill(size + HEADER_SIZE)
        end = self._position + size
        # Where no record follows, bytes were lost or added, and the length is no guide.
        if not is_last and not has_header(self._data, end):
            self._rechecked += size
            if self._rechecked <= _RECHECK_FACTOR * (self._offset + end):
                return self._search()
        self._position = end
        self._end_damage()

    def _search(self) -> None:
        data = self._data
        self._position = lib.tfn_private_find_header(data, len(data), self._position + 1)

    def _begin_damage(self, cause: str) -> None:
        if self._handler is fail:  # with no need to find where it ends
            fail(self._here(), cause, None)
        self._damage = self._damage or (self._here(), cause)

    def _end_damage(self) -> None:
        if self._damage:
            (where, cause), self._damage = self._damage, None
            self._record += 1
            self._handler(where, cause, self._here().offset - where.offset)


def read_chunks(files: Iterable[File], handler: Handler) -> Generator[Chunk, None, None]:
    for file in files:
        with open_inflated(file) as stream:
            yield from _Scanner(stream, handler).chunks()
