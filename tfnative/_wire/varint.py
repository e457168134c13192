"""Varints, where Python handles a few by itself."""

from collections.abc import Iterable

LONGEST = 10


def encode(value: int) -> bytes:
    groups = [value >> shift & 0x7F | 0x80 for shift in range(0, value.bit_length() or 1, 7)]
    groups[-1] &= 0x7F
    return bytes(groups)


def decode(data: Iterable[int]) -> tuple[int, int] | None:
    """The leading varint and its size, or None if it does not end. No byte after it is taken."""
    value = 0
    for index, byte in zip(range(LONGEST), data, strict=False):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, index + 1
    return None
