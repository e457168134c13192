"""The differences between two sets of record files."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tfnative._core import Owner, type_id_of
from tfnative._errors import DecodeError
from tfnative._files.binary_type import RECORDS_JUDGED, record_type
from tfnative._inspect.diff import differences
from tfnative._inspect.difference import ABSENT, Difference, require_tolerance
from tfnative._inspect.values import value_texts
from tfnative._text.sizes import byte_size
from tfnative._wire.codec import parse
from tfnative.records._read import read
from tfnative.records._source import Files


def _pair(left: bytes, right: bytes, cls: Any, **tolerance: float) -> Iterator[Difference]:
    if cls is not None:
        with suppress(DecodeError):
            return differences(parse(left, cls), parse(right, cls), **tolerance)
    return iter([Difference("", *value_texts(left, right))])


def _differences(
    left: Iterator[bytes], right: Iterator[bytes], cls: Any, **tolerance: float
) -> Iterator[Difference]:
    first = list(itertools.islice(left, 0 if cls else RECORDS_JUDGED))
    cls = cls or record_type(first)
    for index, (a, b) in enumerate(itertools.zip_longest(itertools.chain(first, left), right)):
        path = f"record[{index}]"
        if a is None or b is None:
            yield Difference(path, *(ABSENT if r is None else byte_size(len(r)) for r in (a, b)))
        elif a != b:
            for found in _pair(a, b, cls, **tolerance):
                yield found._replace(path=f"{path}.{found.path}" if found.path else path)


def diff(
    left: Files,
    right: Files,
    cls: type[Owner] | None = None,
    *,
    rtol: float = 0.0,
    atol: float = 0.0,
) -> Iterator[Difference]:
    """Iterate over each Difference between the records of `left` and `right`, pair by pair.

    Each side is a `path` as for `read`. The records are compared as messages of `cls`, within
    `rtol` and `atol`, as `tfnative.diff` does. Without `cls`, the first records decide the type,
    and those of no known type are compared as bytes.
    """
    require_tolerance(rtol, atol)
    if cls is not None:
        type_id_of(cls, "diff()")
    return _differences(read(left), read(right), cls, rtol=rtol, atol=atol)
