"""The index's container, a sorted table in LevelDB's format.

Blocks of entries come first, then a block that lists them, then a footer that points at that one.
Each block is followed by a byte for its compression and a CRC. In a block, a key is stored as what
it shares with the one before and the rest; the offsets of the keys that share nothing end it.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator

from tfnative._io.inflate import BrokenStreamError
from tfnative._io.snappy import unpack_block
from tfnative._io.sniff import TABLE_MAGIC, foreign_kind
from tfnative._wire import varint
from tfnative.checkpoints._bytes import Damage, crc_of, masked

_FOOTER, _TRAILER = 48, 5
_PLAIN, _SNAPPY = 0, 1
_BLOCK_SIZE = 256 << 10
_RESTART_INTERVAL = 16

Entries = Iterator[tuple[bytes, bytes]]


def _numbers(data: bytes, at: int, count: int) -> tuple[list[int], int]:
    numbers = []
    for _ in range(count):
        if (found := varint.decode(data[at : at + varint.LONGEST])) is None:
            raise Damage("a number is cut off")
        numbers.append(found[0])
        at += found[1]
    return numbers, at


def _block(table: memoryview, offset: int, size: int) -> bytes:
    end, where = offset + size, f"the block at byte {offset}"
    if end + _TRAILER > len(table) - _FOOTER:
        raise Damage(f"{where} has {size} bytes, which is past the end")
    kind, crc = struct.unpack_from("<BI", table, end)
    if masked(crc_of(table[offset : end + 1])) != crc:
        raise Damage(f"{where} is damaged: it fails its CRC")
    if kind not in (_PLAIN, _SNAPPY):
        raise Damage(f"{where} has the unknown compression {kind}")
    try:
        return unpack_block(table[offset:end]) if kind == _SNAPPY else table[offset:end].tobytes()
    except BrokenStreamError as error:
        raise Damage(f"{where}: {error}") from None


def _entries(block: bytes) -> Entries:
    end = len(block) - 4 * (1 + int.from_bytes(block[-4:], "little"))
    if end < 0:
        raise Damage("a block is shorter than its list of offsets")
    # Shared prefixes could otherwise make keys that take the square of the block's size.
    at, key, room = 0, b"", 4 * _RESTART_INTERVAL * len(block)
    while at < end:
        shared, new, size = block[at : at + 3]
        if (shared | new | size) < 0x80:
            at += 3
        else:
            (shared, new, size), at = _numbers(block, at, 3)
        room -= shared
        if shared > len(key) or at + new + size > end or room < 0:
            raise Damage("an entry does not fit its block")
        key, at = key[:shared] + block[at : at + new], at + new + size
        yield key, block[at - size : at]


def read_table(table: memoryview) -> Entries:
    if len(table) < _FOOTER or table[-len(TABLE_MAGIC) :] != TABLE_MAGIC:
        kind = foreign_kind(table[:512].tobytes())
        raise Damage(f"it is {kind}" if kind else "it is not a checkpoint's index, or is cut off")
    (_, _, offset, size), _ = _numbers(table[-_FOOTER:].tobytes(), 0, 4)
    read_to, last = 0, None
    for _, place in _entries(_block(table, offset, size)):
        (offset, size), _ = _numbers(place, 0, 2)
        if offset < read_to:
            raise Damage(f"the block at byte {offset} overlaps the one before")
        read_to = offset + size
        for key, value in _entries(_block(table, offset, size)):
            if last is not None and key <= last:
                raise Damage("its keys are out of order")
            yield (last := key), value


def _pack(entries: list[tuple[bytes, bytes]]) -> bytes:
    """No key shares a prefix, so each could be a restart."""
    block, restarts = bytearray(), [0]
    for index, (key, value) in enumerate(entries):
        if index and index % _RESTART_INTERVAL == 0:
            restarts.append(len(block))
        block += b"\0" + varint.encode(len(key)) + varint.encode(len(value)) + key + value
    return bytes(block) + struct.pack(f"<{len(restarts) + 1}I", *restarts, len(restarts))


def write_table(entries: Iterable[tuple[bytes, bytes]]) -> bytes:
    table = bytearray()

    def add_block(listed: list[tuple[bytes, bytes]]) -> bytes:
        block = _pack(listed) + bytes([_PLAIN])
        place = varint.encode(len(table)) + varint.encode(len(block) - 1)
        table.extend(block + struct.pack("<I", masked(crc_of(block))))
        return place

    groups: list[list[tuple[bytes, bytes]]] = []
    room = 0
    for key, value in sorted(entries):
        if room <= 0:
            groups.append([])
            room = _BLOCK_SIZE
        groups[-1].append((key, value))
        room -= len(key) + len(value)
    places = [(group[-1][0], add_block(group)) for group in groups]
    footer = add_block([]) + add_block(places)
    return bytes(table) + footer.ljust(_FOOTER - len(TABLE_MAGIC), b"\0") + TABLE_MAGIC
