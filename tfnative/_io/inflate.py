"""Inflating gzip and zlib in bounded pieces."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal

PIECE_SIZE = 1 << 19
WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "zlib": zlib.MAX_WBITS}


class BrokenStreamError(Exception):
    """A stream has a fault. This is raised after all the bytes that come before it."""


class CutStreamError(BrokenStreamError):
    """The stream is sound as far as it goes, but has no end."""


class FlushedStreamError(CutStreamError):
    """The stream has no end, but stops where its writer flushed it."""


def compression_for(path: str | os.PathLike[str]) -> Literal["gzip", "zlib"] | None:
    suffix = os.path.splitext(path)[1].lower()
    return "gzip" if suffix in (".gz", ".gzip") else "zlib" if suffix in (".zz", ".zlib") else None


def _stops_at_a_flush(inflater: zlib._Decompress, tail: bytes) -> bool:
    """Whether a stream with no end stops just where its writer flushed it.

    A flush writes an empty block. If one is really there, the inflater takes a last block next.
    Python's is a stored block. TensorFlow's has the 10 bits 0, 1 and eight zeros, of which the
    writer still holds up to seven.
    """
    bits = int.from_bytes(tail[-2:], "little")
    missing = [zeros for zeros in range(8) if bits >> 6 + zeros == 0b10]
    for zeros in [0] if tail.endswith(b"\0\0\xff\xff") else missing:
        trial = inflater.copy()
        ending = (0b011 << zeros).to_bytes((zeros + 17) // 8, "little")
        try:
            if not trial.decompress(ending + bytes(8)) and trial.eof:
                return True
        except zlib.error as error:
            if "incorrect data check" in str(error):  # it ended, and wants the checksum
                return not inflater.copy().decompress(ending)
    return False


def _salvage(inflater: zlib._Decompress, data: bytes) -> bytes:
    """Give what `data` inflates to before its fault. A call of zlib that fails gives nothing."""
    parts = []
    with suppress(zlib.error):
        parts.append(inflater.decompress(b""))
        for index in range(len(data)):
            parts.append(inflater.decompress(data[index : index + 1]))
    return b"".join(parts)


def inflate(pieces: Iterable[bytes], compression: str) -> Iterator[bytes]:
    """Give the plain bytes in pieces. Streams may follow one another, with zeros as padding."""
    inflater = zlib.decompressobj(WINDOW_BITS[compression])
    tail = b""
    for data in pieces:
        tail, more = (tail + data[-4:])[-4:], True
        while more:
            if inflater.eof:
                if not (data := data.lstrip(b"\0")):
                    break
                inflater = zlib.decompressobj(WINDOW_BITS[compression])
            before = inflater.copy()
            try:
                output = inflater.decompress(data, PIECE_SIZE)
            except zlib.error as error:
                yield _salvage(before, data)
                cause = str(error).rpartition(": ")[2]
                raise BrokenStreamError(f"the {compression} stream is damaged ({cause})") from None
            yield output
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            more = bool(data) or len(output) == PIECE_SIZE
    if not inflater.eof:
        kind = FlushedStreamError if _stops_at_a_flush(inflater, tail) else CutStreamError
        raise kind(f"the {compression} stream is cut off")
