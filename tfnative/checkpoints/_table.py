"""The container of an index or a one-file checkpoint: a sorted table in LevelDB's format.

Blocks of entries come first, then a block that lists them, then a footer that points at that one.
Each block is followed by a byte for its compression and a CRC. In a block, a key is stored as what
it shares with the one before and the rest; the offsets of the keys that share nothing end it.
"""

from __future__ import annotations

import bisect
import struct
from collections.abc import Iterable, Iterator

from tfnative._io.inflate import BrokenStreamError
from tfnative._io.snappy import unpack_block
from tfnative._io.sniff import TABLE_MAGIC
from tfnative._wire import varint
from tfnative.checkpoints._crc import crc_of, masked
from tfnative.checkpoints._source import Bytes, Damage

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


def _block(table: Bytes, offset: int, size: int) -> bytes:
    where = f"the block at byte {offset}"
    if offset + size + _TRAILER > len(table) - _FOOTER:
        raise Damage(f"{where} has {size} bytes, which is past the end")
    stored = table[offset : offset + size + _TRAILER]
    kind, crc = struct.unpack_from("<BI", stored, size)
    if masked(crc_of(stored[: size + 1])) != crc:
        raise Damage(f"{where} is damaged: it fails its CRC")
    if kind not in (_PLAIN, _SNAPPY):
        raise Damage(f"{where} has the unknown compression {kind}")
    try:
        return unpack_block(stored[:size]) if kind == _SNAPPY else stored[:size].tobytes()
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


class Table:
    """A table's entries, of which only the list of blocks is read at first."""

    def __init__(self, data: Bytes) -> None:
        footer = data[-_FOOTER:].tobytes()
        if len(footer) < _FOOTER or not footer.endswith(TABLE_MAGIC):
            raise Damage("it is not a checkpoint's index, or is cut off")
        (_, _, offset, size), _ = _numbers(footer, 0, 4)
        self._data, read_to = data, 0
        self._last_keys: list[bytes] = []  # for each block, at least its last key
        self._places: list[tuple[int, int]] = []
        self._recent: dict[bytes, bytes] = {}
        for last_key, place in _entries(_block(data, offset, size)):
            (offset, size), _ = _numbers(place, 0, 2)
            if offset < read_to:
                raise Damage(f"the block at byte {offset} overlaps the one before")
            read_to = offset + size
            self._last_keys.append(last_key)
            self._places.append((offset, size))

    def __iter__(self) -> Entries:
        last = None
        for place in self._places:
            for key, value in _entries(_block(self._data, *place)):
                if last is not None and key <= last:
                    raise Damage("its keys are out of order")
                yield (last := key), value

    def find(self, key: bytes) -> bytes | None:
        """Give a key's value, or None.

        The small values of the last block are kept, because its other keys often come next.
        """
        if (value := self._recent.get(key)) is not None:
            return value
        if (number := bisect.bisect_left(self._last_keys, key)) == len(self._places):
            return None
        entries = dict(_entries(_block(self._data, *self._places[number])))
        self._recent = {one: value for one, value in entries.items() if len(value) <= _BLOCK_SIZE}
        return entries.get(key)


def read_table(data: Bytes) -> Entries:
    """Every entry, in the order of the keys."""
    return iter(Table(data))


def _pack(entries: list[tuple[bytes, bytes]]) -> bytes:
    """Encode one block. No key shares a prefix with another, so each could be a restart."""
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
