"""A string tensor's bytes: each length as a varint, a CRC of the lengths, and then the strings.

Both that CRC and the entry's take the lengths as fixed-width numbers, in the writer's byte order.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from tfnative._core import glue
from tfnative._tensors.arrays import joined_strings
from tfnative._wire import varint
from tfnative.checkpoints._crc import crc_of, masked
from tfnative.checkpoints._source import Damage

if TYPE_CHECKING:
    from numpy.typing import NDArray

Order = Literal["little", "big"]
_LONGEST = 8  # bytes of a length: no file has 2**56


def _crc_of_lengths(lengths: NDArray[Any], order: Order) -> int:
    if lengths.max(initial=0) < 2**32:
        return crc_of(lengths.astype(">u4" if order == "big" else "<u4").data)
    return crc_of(b"".join(n.to_bytes(4 if n < 2**32 else 8, order) for n in lengths.tolist()))


def _lengths(data: memoryview, count: int) -> tuple[NDArray[Any], int]:
    """The first `count` varints, and where they end."""
    head = np.frombuffer(data[: _LONGEST * count], np.uint8)
    ends = np.flatnonzero(head < 0x80)[:count] + 1
    starts = np.concatenate([[0], ends])[: len(ends)]
    widths = ends - starts
    if len(ends) < count or widths.max(initial=0) > _LONGEST:
        raise Damage("its strings' lengths are malformed")
    lengths = np.zeros(count, np.int64)
    for place in range(widths.max(initial=0)):
        has_more = widths > place
        lengths[has_more] |= (head[starts[has_more] + place] & 0x7F).astype(np.int64) << 7 * place
    return lengths, int(ends[-1]) if count else 0


def decode(data: memoryview, count: int, order: Order, crc: int | None) -> NDArray[Any]:
    if count == 0:
        return np.empty(0, object)
    if count + 4 > len(data):
        raise Damage(f"its {len(data)} bytes cannot hold {count} strings")
    lengths, end = _lengths(data, count)
    text, lengths_crc = data[end + 4 :], _crc_of_lengths(lengths, order)
    if masked(lengths_crc).to_bytes(4, order) != data[end : end + 4]:
        raise Damage("its strings' lengths fail their CRC")
    if lengths.sum(dtype=np.float64) != len(text):
        raise Damage(f"its strings' lengths do not add up to their {len(text)} bytes")
    if crc is not None and masked(crc_of(data[end:], lengths_crc)) != crc:
        raise Damage("its data fails its CRC")
    offsets = np.concatenate([[0], lengths.cumsum()])
    return np.fromiter(glue.split_strings(text, offsets.tobytes()), object, count)


def encode(strings: NDArray[Any]) -> tuple[list[bytes | memoryview], int]:
    """The parts to write, and their CRC."""
    joined = memoryview(joined_strings(strings))
    lengths = np.diff(np.frombuffer(joined, np.int64, strings.size + 1))
    crc, text = _crc_of_lengths(lengths, "little"), joined[8 * (strings.size + 1) :]
    check = masked(crc).to_bytes(4, "little")
    if lengths.max(initial=0) < 0x80:
        head = lengths.astype(np.uint8).tobytes()
    else:
        head = b"".join(map(varint.encode, lengths.tolist()))
    return [head, check, text], crc_of(text, crc_of(check, crc))
