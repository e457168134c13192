"""Snappy's raw blocks, and the framings that TensorFlow and Hadoop put around them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from tfnative._core.importing import import_late
from tfnative._io.inflate import BrokenStreamError

# A block's size, and then the literal that every block starts with.
_BLOCK = rb"(?:[\x10-\x7f]|[\x80-\xff]{1,3}[\x01-\x7f])[%b]" % re.escape(bytes(range(0, 256, 4)))
_SIZE = rb"(?!\0{4})\0(?s:...)"
_TENSORFLOW_START = re.compile(_SIZE + _BLOCK)
# Before a large record, Hadoop ends the block after its 12-byte header. An empty part has one run
# of no bytes.
_HEADER_ALONE = rb"\0\0\0\x0c\0\0\0[\x05-\x20]\x0c"
_NO_BYTES = rb"\0{4}(?:\0\0\0\x01\0)?\Z"
_HADOOP_START = re.compile(b"|".join([_SIZE * 2 + _BLOCK, _HEADER_ALONE, _NO_BYTES]))
# A block grows by at most this factor, because three of its bytes copy at most 64.
MOST_GROWTH = 22


def is_snappy(head: bytes) -> bool:
    return bool(_TENSORFLOW_START.match(head) or _HADOOP_START.match(head))


def unpack_block(block: bytes | memoryview) -> bytes:
    cramjam = import_late("cramjam")
    try:
        if cramjam.snappy.decompress_raw_len(block) > MOST_GROWTH * len(block):
            raise BrokenStreamError("a Snappy block claims more bytes than it can hold")
        return bytes(cramjam.snappy.decompress_raw(block))
    except cramjam.DecompressionError as error:
        raise BrokenStreamError(f"a Snappy block is damaged ({error})") from None


class _Queue:
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self.held = iter(pieces), bytearray()

    def has(self, size: int) -> bool:
        while len(self.held) < size and (piece := next(self._pieces, None)) is not None:
            self.held += piece
        return len(self.held) >= size

    def take(self, size: int) -> bytes:
        if not self.has(size):
            raise BrokenStreamError("the Snappy stream is cut off")
        taken = bytes(self.held[:size])
        del self.held[:size]
        return taken

    def take_size(self) -> int:
        return int.from_bytes(self.take(4), "big")


def unpack(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Give the plain bytes of a Snappy stream, a block at a time.

    Each block follows its size. Hadoop also starts each run of blocks with their plain size.
    """
    queue = _Queue(pieces)
    queue.has(16)
    has_runs, left_in_run = not _TENSORFLOW_START.match(queue.held), 0
    while queue.has(1) or left_in_run > 0:
        if has_runs and left_in_run <= 0:
            left_in_run = queue.take_size()
            if not left_in_run and not queue.has(6) and queue.held == b"\0\0\0\x01\0":
                queue.take(5)  # an empty part may end in a block of no bytes
            continue
        plain = unpack_block(queue.take(queue.take_size()))
        left_in_run -= len(plain)
        yield plain
