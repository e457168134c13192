"""Inflating gzip and zlib in bounded pieces."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress

PIECE_SIZE = 1 << 18
WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "zlib": zlib.MAX_WBITS}


class BrokenStreamError(Exception):
    """Raised after all the bytes that come before the fault."""


def _salvage(inflater: zlib._Decompress, data: bytes) -> bytes:
    """What `data` gives before its fault. A call that fails keeps its output to itself."""
    parts = []
    with suppress(zlib.error):
        parts.append(inflater.decompress(b""))
        for index in range(len(data)):
            parts.append(inflater.decompress(data[index : index + 1]))
    return b"".join(parts)


def inflate(pieces: Iterable[bytes], compression: str) -> Iterator[bytes]:
    """Streams may follow one another, as `cat` joins them, with zeros as padding."""
    inflater = zlib.decompressobj(WINDOW_BITS[compression])
    for data in pieces:
        more = True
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
        raise BrokenStreamError(f"the {compression} stream is cut off")
