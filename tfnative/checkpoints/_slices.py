"""Variables that are saved in slices, each of which has an entry of its own under a coded key."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from tfnative.checkpoints._source import Damage

Region = tuple[slice, ...]

_ESCAPES = {b"\0": b"\0\xff", b"\xff": b"\xff\0"}


def _unsigned(number: int) -> bytes:
    size = (number.bit_length() + 7) // 8
    return bytes([size]) + number.to_bytes(size, "big")


def _signed(number: int) -> bytes:
    """Encode a number in n bytes of two's complement, of which the first n bits are flipped."""
    size = max(number, ~number).bit_length() // 7 + 1
    return (number % (1 << 8 * size) ^ ((1 << size) - 1) << 7 * size).to_bytes(size, "big")


def key_and_region(name: bytes, shape: tuple[int, ...], extents: Any) -> tuple[bytes, Region]:
    """Give a slice's key in the index, and the region of its variable that it covers.

    The key is in TensorFlow's OrderedCode: a zero, the name, the rank and each extent.
    """
    if len(extents) != len(shape):
        raise Damage("a slice has another rank than its variable")
    escaped = re.sub(rb"[\0\xff]", lambda found: _ESCAPES[found[0]], name)
    parts, region = [_unsigned(0), escaped, b"\0\1", _unsigned(len(shape))], []
    for extent, size in zip(extents, shape, strict=True):
        start, length = extent.start(), extent.length() if extent.has_length() else -1
        parts += _signed(start), _signed(length)
        region.append(slice(start, size if length == -1 else start + length))
        if not 0 <= start <= region[-1].stop <= size:
            raise Damage("a slice lies outside its variable")
    return b"".join(parts), tuple(region)


def shape_of(region: Region) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in region)


def require_cover(shape: tuple[int, ...], regions: list[Region]) -> None:
    """Raise unless each element is in exactly one region.

    Call this only once the sizes are known to be real.
    """
    if sum(math.prod(shape_of(region)) for region in regions) != math.prod(shape):
        raise Damage("its slices do not add up to its shape")
    if not math.prod(shape):
        return
    # One cell stands for all the elements between two neighbouring edges.
    places = []
    for axis, size in enumerate(shape):
        edges = {0, size, *(end for one in regions for end in (one[axis].start, one[axis].stop))}
        places.append({edge: place for place, edge in enumerate(sorted(edges))})
    covered = np.zeros([len(edges) - 1 for edges in places], bool)
    for region in regions:
        pairs = zip(region, places, strict=True)
        covered[tuple(slice(at[part.start], at[part.stop]) for part, at in pairs)] = True
    if not covered.all():
        raise Damage("its slices overlap")
