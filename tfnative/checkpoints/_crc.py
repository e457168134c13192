"""CRC32C: of bytes, of two runs joined, and masked as TensorFlow stores it."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from tfnative._core import ffi, lib

if TYPE_CHECKING:
    from typing_extensions import Buffer as BytesLike

_CASTAGNOLI = 0x82F63B78
_X_TO_THE_8 = 1 << 23


def crc_of(data: BytesLike, before: int = 0) -> int:
    with ffi.from_buffer(data) as start:
        return lib.tfn_private_extend_crc(before, start, len(start))


def joined_crc(first: int, second: int, second_size: int) -> int:
    """The CRC of two runs of bytes, one after the other, from the CRC of each."""
    for bit in range(second_size.bit_length()):
        if second_size >> bit & 1:
            first = _product(first, _shift_by_bytes(bit))
    return first ^ second


@cache
def _shift_by_bytes(exponent: int) -> int:
    """What a CRC is multiplied by when 2**exponent bytes follow."""
    if exponent == 0:
        return _X_TO_THE_8
    return _product(half := _shift_by_bytes(exponent - 1), half)


def _product(left: int, right: int) -> int:
    """Multiply two polynomials, modulo CRC32C's. The top bit is the lowest term."""
    product = 0
    for bit in range(31, -1, -1):
        if left >> bit & 1:
            product ^= right
        right = right >> 1 ^ (_CASTAGNOLI if right & 1 else 0)
    return product


def masked(crc: int) -> int:
    return lib.tfn_private_masked_crc(crc, b"", 0)
