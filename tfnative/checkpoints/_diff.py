"""The differences between two sets of weights, one variable in memory at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from tfnative._core.progress import Progress, reporting
from tfnative._inspect.array_diff import array_differences
from tfnative._inspect.difference import ABSENT, Difference, key_path
from tfnative._inspect.values import value_text, value_texts
from tfnative._tensors.bits import has_array_form, numbers_of
from tfnative._tensors.dtypes import dtype_name
from tfnative.checkpoints._source import Info, WeightsReader


def _form(info: Info | None) -> str:
    return ABSENT if info is None else f"{dtype_name(info.dtype)} {list(info.shape)!s:.400}"


def _compare(
    left: WeightsReader, right: WeightsReader, key: str, path: str, **tolerance: float
) -> list[Difference]:
    a, b = (side.info(key) if key in side.keys else None for side in (left, right))
    if a is None or b is None or a[:2] != b[:2]:
        return [Difference(path, _form(a), _form(b))]
    if not has_array_form(a.dtype):
        text = f"a {dtype_name(a.dtype)}"
        is_same = left.opaque(key) == right.opaque(key)
        return [] if is_same else [Difference(path, text, text, "their bytes differ")]
    first, second = (side.read(key).reshape(-1) for side in (left, right))
    decode = partial(numbers_of, a.dtype)
    return array_differences(first, second, a.shape, path, decode, **tolerance)


def _extra(path: str, a: Any, b: Any, **tolerance: float) -> list[Difference]:
    """Compare two things that are no variables: text, or arrays."""
    arrays = isinstance(a, np.ndarray), isinstance(b, np.ndarray)
    if not any(arrays):
        return [] if a == b else [Difference(path, *value_texts(a, b))]
    if all(arrays) and (a.dtype, a.shape) == (b.dtype, b.shape):
        return array_differences(
            a.ravel(), b.ravel(), a.shape, path, lambda values: values, **tolerance
        )
    forms = (value_text(x) if x is None else f"{x.dtype} {list(x.shape)}" for x in (a, b))
    return [Difference(path, *forms)]


def differences(
    left: WeightsReader,
    right: WeightsReader,
    names: Mapping[str, str],
    progress: Progress,
    **tolerance: float,
) -> Iterator[Difference]:
    left.require_no_overlap()
    right.require_no_overlap()
    for key in reporting(sorted({*left.keys, *right.keys}), progress):
        for found in _compare(left, right, key, key_path("variables", key), **tolerance):
            where = f"in {names[key]!r:.200}" if names[key] != key else ""
            yield found._replace(note=", ".join(filter(None, [found.note, where])))
    if left.format == right.format:  # another format has no place for them
        first, second = left.extras(), right.extras()
        for path in sorted({*first, *second}):
            a, b = (side[path]() if path in side else None for side in (first, second))
            yield from _extra(path, a, b, **tolerance)
